// A mono FLAC of 24 bits (RFC 9639). Its steps lie 138 dB under full scale, far below any microphone's own noise.

const BITS = 24;
const FULL_SCALE = 2 ** (BITS - 1);
const BLOCK = 4096;
const HIGHEST_ORDER = 4;

/** @param {number} capacity in bytes */
function bitWriter(capacity) {
  const bytes = new Uint8Array(capacity);
  let position = 0;

  /**
   * @param {number} count at most 32
   * @param {number} value whose lowest bits are written
   */
  function put(count, value) {
    while (count > 0) {
      const taken = Math.min(count, 8 - (position & 7));
      count -= taken;
      bytes[position >> 3] |= ((value >>> count) & ((1 << taken) - 1)) << (8 - (position & 7) - taken);
      position += taken;
    }
  }

  /**
   * Fills the byte, and adds a check of all so far.
   * @param {number} width
   * @param {number} polynomial
   */
  function putCrc(width, polynomial) {
    position = (position + 7) & ~7;
    let crc = 0;
    for (const byte of written()) {
      crc ^= byte << (width - 8);
      for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (((crc >> (width - 1)) & 1) * polynomial);
    }
    put(width, crc);
  }

  const written = () => bytes.slice(0, position >> 3);
  return { put, putCrc, written, putZeros: (/** @type {number} */ count) => (position += count) };
}

/** @param {Int32Array} values */
const meanSize = (values) => values.reduce((sum, value) => sum + Math.abs(value), 0) / values.length;

/**
 * Each sample is predicted from those before it, and only the error is stored, in a Rice code.
 * @param {Int32Array} samples
 * @param {number} number
 */
function frame(samples, number) {
  // A source of 16 bits leaves the lowest eight empty.
  const used = samples.reduce((bits, sample) => bits | sample, FULL_SCALE / 2);
  const wasted = 31 - Math.clz32(used & -used);
  const shifted = samples.map((sample) => sample >> wasted);
  let [order, errors] = [0, shifted];
  while (order < HIGHEST_ORDER && errors.length > 1) {
    const differences = errors.subarray(1).map((value, index) => value - errors[index]);
    if (meanSize(differences) >= meanSize(errors)) break;
    [order, errors] = [order + 1, differences];
  }
  const rice = Math.floor(Math.log2(1.4 * meanSize(errors) + 1));

  const { put, putZeros, putCrc, written } = bitWriter(64 + 5 * samples.length);
  // The sync code; a length in 16 bits follows; the stream's rate; one channel of 24 bits.
  put(32, 0xfff8700c);
  for (const byte of new TextEncoder().encode(String.fromCodePoint(number))) put(8, byte);
  put(16, samples.length - 1);
  putCrc(8, 0x07);
  put(7, 0b1000 | order);
  put(1, wasted ? 1 : 0);
  put(wasted, 1);
  for (const sample of shifted.subarray(0, order)) put(BITS - wasted, sample);
  // One partition, whose parameter has five bits.
  put(6, 0b010000);
  put(5, rice);
  for (const error of errors) {
    const folded = (error << 1) ^ (error >> 31);
    putZeros(folded >>> rice);
    put(rice + 1, folded | (1 << rice));
  }
  putCrc(16, 0x8005);
  return written();
}

/**
 * @param {Float32Array[]} blocks
 * @param {number} rateHz
 * @param {number} recordedAt
 */
export function flacFile(blocks, rateHz, recordedAt) {
  const samples = new Int32Array(blocks.reduce((sum, block) => sum + block.length, 0));
  let filled = 0;
  for (const block of blocks) {
    for (const sample of block) {
      samples[filled++] = Math.max(-FULL_SCALE, Math.min(Math.round(sample * FULL_SCALE), FULL_SCALE - 1));
    }
  }
  const { put, putZeros, written } = bitWriter(38);
  // The only metadata block, of 34 bytes. The frames' sizes and the MD5 are left unknown.
  put(32, 0x80000022);
  put(16, BLOCK);
  put(16, BLOCK);
  putZeros(48);
  put(20, rateHz);
  put(8, BITS - 1);
  putZeros(4);
  put(32, samples.length);
  putZeros(128);
  const frames = Array.from({ length: Math.ceil(samples.length / BLOCK) }, (_, number) =>
    frame(samples.subarray(number * BLOCK, (number + 1) * BLOCK), number),
  );
  return new File(["fLaC", written(), ...frames], "recording.flac", {
    type: "audio/flac",
    lastModified: recordedAt,
  });
}

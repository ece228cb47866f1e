// A mono FLAC of 24 bits (RFC 9639), whose lowest bits are left empty where they would hold only noise.

const BITS = 24;
const FULL_SCALE = 2 ** (BITS - 1);
const BLOCK = 4096;
const ORDER = 12;
const COEFFICIENT_BITS = 15;
const TAPER = Float64Array.from({ length: BLOCK }, (_, index) => Math.sin((Math.PI * index) / BLOCK) ** 2);
const TAPER_POWER = (3 * BLOCK) / 8;
// Rounding then adds 23 dB less than what is unpredictable in the quietest blocks.
const STEPS_IN_THE_NOISE = 4;
const QUIETEST_SHARE = 0.05;
// With fewer, the server could take rounded peaks for clipping, or lost blocks for rounding.
const [FEWEST_STEPS_TO_THE_PEAK, MOST_STEPS_TO_THE_PEAK] = [2 ** 10, 2 ** 16];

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

/**
 * @param {number} lag
 * @param {Float64Array} values
 */
function productAt(lag, values) {
  let sum = 0;
  for (let index = lag; index < values.length; index++) sum += values[index] * values[index - lag];
  return sum;
}

/**
 * The weights that best predict a sample from those before it, nearest first, and the size of the error that they
 * leave. It is Levinson and Durbin's recursion.
 * @param {Float32Array | Float64Array} samples at most a block
 */
function predictor(samples) {
  const tapered = new Float64Array(samples);
  for (let index = 0; index < tapered.length; index++) tapered[index] *= TAPER[index];
  const products = Array.from({ length: ORDER + 1 }, (_, lag) => productAt(lag, tapered));
  /** @type {number[]} */
  let weights = [];
  let error = products[0];
  for (let order = 1; order <= Math.min(ORDER, samples.length - 1); order++) {
    const known = weights.reduce((sum, weight, index) => sum + weight * products[order - 1 - index], 0);
    const last = (products[order] - known) / error;
    if (!(Math.abs(last) < 1)) break;
    weights = [...weights.map((weight, index, all) => weight - last * all[order - 2 - index]), last];
    error *= 1 - last ** 2;
  }
  return { weights, noise: Math.sqrt(error / TAPER_POWER) };
}

/**
 * The step to round to: one for the whole recording, so that a ceiling stays flat and the rounding's noise steady.
 * It is a power of two, which FLAC stores for nothing.
 * @param {Float32Array} samples
 */
function stepFor(samples) {
  const noises = Float64Array.from({ length: Math.floor(samples.length / BLOCK) }, (_, number) => {
    return predictor(samples.subarray(number * BLOCK, (number + 1) * BLOCK)).noise;
  });
  // What a busy phone filled with zeros says nothing of the microphone.
  const heard = noises.filter((noise) => noise > 0).sort();
  const noise = heard[Math.floor(QUIETEST_SHARE * heard.length)] ?? 0;
  let peak = 0;
  for (let index = 0; index < samples.length; index++) peak = Math.max(peak, Math.abs(samples[index]));
  peak = Math.min(peak, 1);
  const wanted = Math.min(noise / STEPS_IN_THE_NOISE, peak / FEWEST_STEPS_TO_THE_PEAK);
  return 2 ** Math.floor(Math.log2(Math.max(wanted, peak / MOST_STEPS_TO_THE_PEAK, 1 / FULL_SCALE)));
}

/**
 * Each sample is predicted from those before it, and only the error is stored, in a Rice code.
 * @param {Int32Array} samples
 * @param {number} number
 */
function frame(samples, number) {
  let used = FULL_SCALE / 2;
  for (let index = 0; index < samples.length; index++) used |= samples[index];
  const wasted = 31 - Math.clz32(used & -used);
  const shifted = new Float64Array(samples.length);
  for (let index = 0; index < samples.length; index++) shifted[index] = samples[index] >> wasted;
  const { weights } = predictor(shifted);
  const order = weights.length;
  const wholeBits = 32 - Math.clz32(Math.max(...weights.map(Math.abs), 0) + 1);
  const shift = COEFFICIENT_BITS - 1 - wholeBits;
  const coefficients = Float64Array.from(weights, (weight) => Math.round(weight * 2 ** shift));
  const folded = new Int32Array(samples.length - order);
  const scale = 2 ** -shift;
  let total = 0;
  for (let index = order; index < shifted.length; index++) {
    let sum = 0;
    for (let lag = 0; lag < order; lag++) sum += coefficients[lag] * shifted[index - 1 - lag];
    const error = shifted[index] - Math.floor(sum * scale);
    folded[index - order] = (error << 1) ^ (error >> 31);
    total += folded[index - order];
  }
  const rice = Math.floor(Math.log2((0.95 * total) / folded.length + 1));

  const { put, putZeros, putCrc, written } = bitWriter(128 + 5 * samples.length);
  // The sync code; a length in 16 bits follows; the stream's rate; one channel of 24 bits.
  put(32, 0xfff8700c);
  for (const byte of new TextEncoder().encode(String.fromCodePoint(number))) put(8, byte);
  put(16, samples.length - 1);
  putCrc(8, 0x07);
  put(7, order ? 0b100000 | (order - 1) : 0b1000);
  put(1, wasted ? 1 : 0);
  put(wasted, 1);
  for (const sample of shifted.subarray(0, order)) put(BITS - wasted, sample);
  if (order) {
    put(4, COEFFICIENT_BITS - 1);
    put(5, shift);
    for (const coefficient of coefficients) put(COEFFICIENT_BITS, coefficient);
  }
  // One partition, whose parameter has five bits.
  put(6, 0b010000);
  put(5, rice);
  for (const error of folded) {
    putZeros(error >>> rice);
    put(rice + 1, error | (1 << rice));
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
  const heard = new Float32Array(blocks.reduce((sum, block) => sum + block.length, 0));
  let filled = 0;
  for (const block of blocks) {
    heard.set(block, filled);
    filled += block.length;
  }
  const step = stepFor(heard);
  const samples = new Int32Array(heard.length);
  for (let index = 0; index < heard.length; index++) {
    samples[index] = FULL_SCALE * Math.max(-1, Math.min(Math.round(heard[index] / step) * step, 1 - step));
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

// A mono WAV of 32-bit floats, which holds exactly what the browser captured.

const IEEE_FLOAT = 3;

/** @param {...number} values */
const shorts = (...values) => new Uint16Array(values);
/** @param {...number} values */
const longs = (...values) => new Uint32Array(values);

/**
 * @param {Float32Array<ArrayBuffer>[]} blocks
 * @param {number} rateHz
 * @param {number} recordedAt
 */
export function wavFile(blocks, rateHz, recordedAt) {
  const bytes = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const format = [shorts(IEEE_FLOAT, 1), longs(rateHz, rateHz * 4), shorts(4, 32)];
  const parts = [
    "RIFF",
    longs(36 + bytes),
    "WAVEfmt ",
    longs(16),
    ...format,
    "data",
    longs(bytes),
    ...blocks,
  ];
  return new File(parts, "recording.wav", { type: "audio/wav", lastModified: recordedAt });
}

// What both pages know about sending a recording.

const MOST_MB = 50;
const SLOWEST_BYTES_PER_S = 8000;
const YEAR_MS = 365 * 24 * 3600 * 1000;

// `crypto.randomUUID` is missing from a page on plain HTTP, where a file can still be sent.
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const uploadTimeoutS = (bytes) => 30 + Math.ceil(bytes / SLOWEST_BYTES_PER_S);

export function checkSize(file) {
  if (file.size === 0) throw new Error("That file is empty. Choose another.");
  if (file.size > MOST_MB * 2 ** 20) {
    throw new Error(`That file is too large: the limit is ${MOST_MB} MB. Choose a shorter recording.`);
  }
}

/** When the file was recorded, in ms. File pickers that do not know give a date such as 1601 or 1970. */
export function capturedAt(file) {
  const now = Date.now();
  return file.lastModified > now - YEAR_MS ? Math.min(file.lastModified, now) : now;
}

// What both pages know about sending a recording.

/** The Date header has whole seconds and the network adds delay, so a small difference is no error. */
export const CLOCK_ERROR_MS = 120_000;
const SLOWEST_BYTES_PER_S = 8000;

// `crypto.randomUUID` is missing from a page on plain HTTP, where a file can still be sent.
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {number} bytes */
export const uploadTimeoutS = (bytes) => 30 + Math.ceil(bytes / SLOWEST_BYTES_PER_S);

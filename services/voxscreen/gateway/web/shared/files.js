// A file that a person has chosen to send.

import { MAX_BYTES, TOO_LARGE } from "../rules.js";

const YEAR_MS = 365 * 24 * 3600 * 1000;

/** @param {File} file */
export function checkSize(file) {
  if (file.size === 0) throw new Error("That file is empty. Choose another.");
  if (file.size > MAX_BYTES) throw new Error(TOO_LARGE);
}

/**
 * When the file was recorded, in ms. File pickers that do not know give a date such as 1601 or 1970.
 * @param {File} file
 */
export function capturedAt(file) {
  const now = Date.now();
  return file.lastModified > now - YEAR_MS ? Math.min(file.lastModified, now) : now;
}

// A file that a person has chosen to send.

import { MAX_BYTES } from "../rules.js";
import { CLOCK_ERROR_MS } from "./uploads.js";
import { say } from "./words.js";

const YEAR_MS = 365 * 24 * 3600 * 1000;

/** @param {File} file */
export function checkSize(file) {
  if (file.size === 0) throw new Error(say("shared.empty_file"));
  if (file.size > MAX_BYTES) throw new Error(say("shared.too_large", { megabytes: MAX_BYTES / 2 ** 20 }));
}

/**
 * In ms, or null if its date cannot be believed. File pickers that do not know give one such as 1601 or 1970.
 * @param {File} file
 */
export function ageOf(file) {
  const ageMs = Date.now() - file.lastModified;
  return ageMs < -CLOCK_ERROR_MS || ageMs > YEAR_MS ? null : Math.max(ageMs, 0);
}

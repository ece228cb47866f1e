// When a recording was made, although this phone's clock may be wrong or may have been changed.
//
// The EGG machine's uploader follows the same rule, in uploader/clock.py.

import { CLOCK_ERROR_MS, newIdempotencyKey } from "../../shared/uploads.js";

// A file this young, by the clock that stamped it, has only just been made.
const FRESH_MS = 600_000;
const KEY = "contact";
const THIS_RUN = newIdempotencyKey();

/** @returns {Phone.Reading} */
const reading = () => ({ wall: Date.now(), monotonic: performance.now(), run: THIS_RUN });

/** @returns {Phone.Contact | null} */
const lastContact = () => JSON.parse(localStorage.getItem(KEY) ?? "null");

/** @param {Phone.Contact | null} contact */
function behindMs(contact) {
  const difference = contact ? contact.server - contact.at.wall : 0;
  return Math.abs(difference) > CLOCK_ERROR_MS ? difference : 0;
}

/** @param {Headers} headers of a reply that is known to be the server's */
export function noteContact(headers) {
  const at = reading();
  const contact = { at, server: Date.parse(headers.get("Date") ?? "") || at.wall };
  localStorage.setItem(KEY, JSON.stringify(contact));
  return contact;
}

/** @returns {Phone.When} */
export const ago = (ageMs = 0) => ({ read: reading(), before: lastContact(), ageMs });

/**
 * While the clock is wrong, an older file may have been stamped before it went wrong.
 * @param {number} ageMs
 */
export const tellsAge = (ageMs, errorMs = behindMs(lastContact())) =>
  ageMs <= FRESH_MS || Math.abs(errorMs) <= CLOCK_ERROR_MS;

/**
 * Each clock gives an estimate from the contact on either side. Two must agree, between the contacts.
 * @param {Phone.Reading} moment
 * @param {Phone.Contact | null} before
 * @param {Phone.Contact} after
 */
function trueTime(moment, before, after) {
  const [atLeast, atMost] = [before, after].map((contact) =>
    contact?.at.run === moment.run ? contact.server + moment.monotonic - contact.at.monotonic : undefined,
  );
  const [earliest, latest] = [atLeast ?? before?.server ?? 0, atMost ?? after.server];
  const estimates = [moment.wall + behindMs(before), moment.wall + behindMs(after), atLeast, atMost].filter(
    (estimate) => estimate !== undefined,
  );
  return estimates.find(
    (one, index) =>
      earliest - CLOCK_ERROR_MS <= one &&
      one <= latest + CLOCK_ERROR_MS &&
      estimates.slice(index + 1).some((other) => Math.abs(one - other) <= CLOCK_ERROR_MS),
  );
}

/**
 * In ms by the server's clock, or null if it cannot be known.
 * @param {Pick<Phone.Entry, "when" | "recordedAt">} entry
 * @param {Phone.Contact} now
 */
export function dateOf({ when, recordedAt }, now) {
  if (when && "settled" in when) return when.settled;
  const { read, before, ageMs } = when ?? {
    read: { wall: recordedAt ?? 0, monotonic: 0, run: "" },
    before: null,
    ageMs: 0,
  };
  const readAt = trueTime(read, before, now);
  return readAt !== undefined && tellsAge(ageMs, readAt - read.wall) ? readAt - ageMs : null;
}

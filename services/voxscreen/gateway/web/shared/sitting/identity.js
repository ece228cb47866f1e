// Which recordings are one sitting, and so are scored together.

import { newIdempotencyKey } from "../uploads.js";

/** Long enough to find a quieter room or a connection. After a night, it is another voice. */
export const SITTING_MS = 6 * 3600 * 1000;

/**
 * @param {Sitting.Identity} sitting
 * @param {number | null} at
 */
export const belongsTo = (sitting, at) =>
  sitting.at === null || at === null ? sitting.at === at : Math.abs(at - sitting.at) < SITTING_MS;

/**
 * The sitting in hand if a recording made at that time belongs to it, and otherwise a new one.
 * @param {number | null} at
 * @param {Sitting.Identity} [inHand]
 * @returns {Sitting.Identity}
 */
export const sittingFor = (at, inHand) =>
  inHand && belongsTo(inHand, at) ? inHand : { id: newIdempotencyKey(), at };

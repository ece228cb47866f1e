// A write whose reply was lost may or may not have been done, and the user will try it again.

import { inWords } from "../shared/faults.js";
import { isGone, Problem } from "../shared/http.js";
import { newIdempotencyKey } from "../shared/uploads.js";

const REMEMBERED_MS = 30 * 60_000;
const UNKNOWN = "No answer came, so this may or may not have been done. Check the connection and try again.";
const MAYBE_DONE = "Your last try may have worked, although no answer came.";

/** @type {Map<string, {key: string, at: number}>} */
const unanswered = new Map();

/**
 * The second try carries the first one's Idempotency-Key, so that it makes nothing twice.
 * @param {Api.Send} send
 * @returns {Api.Send}
 */
export const repeatable =
  (send) =>
  async (method, route, options = {}) => {
    if (method === "GET") return send(method, route, options);
    const write = JSON.stringify([method, route, options.path, options.json, options.headers]);
    for (const [old, { at }] of unanswered) if (Date.now() - at > REMEMBERED_MS) unanswered.delete(old);
    const earlier = unanswered.get(write);
    const key = earlier?.key ?? newIdempotencyKey();
    unanswered.delete(write);
    try {
      return await send(method, route, {
        ...options,
        headers: { "Idempotency-Key": key, ...options.headers },
      });
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      if (problem.passing) {
        unanswered.set(write, { key, at: Date.now() });
        if (!problem.code) problem.message = UNKNOWN;
      } else if (earlier) {
        if (method === "DELETE" && isGone(problem))
          return { status: 204, headers: new Headers(), body: null };
        // At a field, "wrong password" or "already taken" would hide that the first try is the cause.
        [problem.message, problem.faults] = [`${MAYBE_DONE} ${inWords(problem)}`, []];
      }
      throw problem;
    }
  };

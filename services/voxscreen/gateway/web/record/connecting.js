// Making a pairing, keeping it through the loss of the page's storage, and ending it.

import { MOVING_MINUTES } from "../rules.js";
import { request } from "../shared/http.js";
import { newIdempotencyKey } from "../shared/uploads.js";
import { say } from "../shared/words.js";
import { forgetAnswers } from "./answers.js";
import { forgetMessages } from "./messages.js";
import { callsAs, isOwn, isRevoked, keptPairing, learnOwner } from "./pairing.js";
import { release } from "./sending/holding.js";
import { discard, entries, flush } from "./sending/outbox.js";
import { dropReports, sendReports } from "./sending/reports.js";
import { slot } from "./shelves.js";

const RECALL_TIMEOUT_S = 8;
/** @type {Phone.Slot<{code: string, secret: string}>} */
export const lastAttempt = slot("attempt");

/** @param {string} code */
const plain = (code) => code.toUpperCase().replace(/[^A-Z0-9]/g, "");

/**
 * @param {Phone.Pairing | undefined} pairing
 * @param {string} code
 */
export const wasPairedBy = (pairing, code) => plain(pairing?.code ?? "") === plain(code);

/** @param {Phone.Pairing} pairing */
async function adopt(pairing) {
  await Promise.all([keptPairing.put(pairing), lastAttempt.delete(), forgetMessages()]);
  // Asks the browser not to clear the pairing, or unsent recordings, when it is short of space.
  navigator.storage?.persist?.();
}

/**
 * The secret is chosen and stored first, so that the same code still works after a lost reply.
 * @param {string} code
 * @param {{move: boolean, scanned: boolean}} how
 */
export async function pair(code, { move, scanned }) {
  const earlier = await lastAttempt.get();
  const secret = earlier?.code === plain(code) ? earlier.secret : newIdempotencyKey() + newIdempotencyKey();
  await lastAttempt.put({ code: plain(code), secret });
  const { body } = await request("POST", "/v1/devices/pair", {
    json: { pairing_code: code, consent: true, kind: "phone", client_secret: secret, browser: true, move },
  });
  const movableUntil = scanned && !move ? Date.now() + MOVING_MINUTES * 60_000 : 0;
  const pairing = { id: body.client_id, secret, code, movableUntil };
  await adopt(pairing);
  await learnOwner(pairing);
}

/** @param {Phone.Pairing} [pairing] */
export const isMovable = (pairing) => Date.now() < (pairing?.movableUntil ?? 0);

/**
 * Renews the cookie. If that fails, the next visit tries again.
 * @param {Phone.Pairing} pairing
 */
export const remember = ({ id, secret, code = "" }) =>
  request("POST", "/v1/devices/remember", {
    json: { client_id: id, client_secret: secret, pairing_code: code },
  }).catch(() => {});

/** Takes the pairing from the cookie, if there is one. Resolves to false if the server could not be asked. */
export async function recall() {
  const asking = request("POST", "/v1/devices/recall", { json: {}, timeoutS: RECALL_TIMEOUT_S });
  const reply = await asking.catch(() => null);
  const found = reply?.body.pairing;
  if (found && !(await keptPairing.get())) {
    await adopt({ id: found.client_id, secret: found.client_secret, code: found.pairing_code });
  }
  return Boolean(reply);
}

/**
 * Nothing can be sent under a pairing once it has ended, so it stays while another try could still succeed.
 * @param {Phone.Pairing} pairing
 */
async function sendTheRest(pairing) {
  const [, answered] = await Promise.all([release(pairing), sendReports()]);
  await flush();
  const waiting = (await entries()).some(
    (entry) => entry.state === "waiting" && entry.pairing.id === pairing.id,
  );
  if (waiting || !answered) throw new Error(say("disconnect.unsent"));
}

/**
 * The clinic must know, so this fails with no connection.
 * @param {Phone.Pairing} pairing
 * @param {{withdrawing: boolean}} how
 */
export async function leave(pairing, { withdrawing }) {
  if (!withdrawing) await sendTheRest(pairing);
  try {
    await callsAs(pairing)("POST", "/v1/me/disconnect", { json: { withdraw_consent: withdrawing } });
  } catch (problem) {
    // The reply to an earlier try may have been lost.
    const { ending } = (await keptPairing.get()) ?? {};
    if (!isRevoked(problem) || (withdrawing && ending !== "consent_withdrawn")) throw problem;
  }
  if (withdrawing) {
    for (const entry of await entries()) if (isOwn(pairing, entry)) await discard(entry);
    dropReports(pairing);
  }
  forgetAnswers();
  await Promise.all([keptPairing.delete(), forgetMessages()]);
}

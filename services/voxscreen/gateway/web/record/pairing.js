// This phone's pairing with one patient, and calls made under a pairing.

import { grant, hasCode, Problem, send } from "../shared/http.js";
import { noteContact } from "./sending/clock.js";
import { slot } from "./shelves.js";

// Everything else waits for a token, so one that hangs is soon asked for again.
const TOKEN_TIMEOUT_S = 15;
/** @type {Phone.Slot<Phone.Pairing>} */
export const keptPairing = slot("pairing");
/** @type {Map<string, {token: string, expiresAt: number, contact: Phone.Contact}>} */
const tokens = new Map();

export const currentPairing = keptPairing.get;

/**
 * Another tab may have paired the phone with someone else meanwhile.
 * @param {Phone.Pairing} pairing
 * @param {Partial<Phone.Pairing>} learnt
 */
const amend = ({ id }, learnt) =>
  keptPairing.swap((stored) => (stored?.id === id ? { ...stored, ...learnt } : undefined));

/**
 * Keeps the patient's name and tasks with the pairing, so that they hold offline too. A later visit corrects them.
 * @param {Phone.Pairing} pairing
 */
export async function learnOwner(pairing) {
  const owner = (await callsAs(pairing)("GET", "/v1/me").catch(() => null))?.body;
  if (owner)
    await amend(pairing, { name: owner.patient_name, tasks: owner.tasks, phoneIds: owner.phone_ids });
  return owner;
}

/**
 * Whether it was made under this pairing, or under an earlier one of the same patient.
 * @param {Phone.Pairing | undefined} pairing
 * @param {{pairing: Phone.Pairing}} made
 */
export const isOwn = (pairing, { pairing: { id } }) =>
  id === pairing?.id || Boolean(pairing?.phoneIds?.includes(id));

/** @param {unknown} problem */
export const isRevoked = (problem) => hasCode(problem, "unknown_device");

/** @param {Phone.Pairing} pairing */
async function tokenFor(pairing) {
  const held = tokens.get(pairing.id);
  if (held && held.expiresAt > Date.now()) return held;
  const fields = { grant_type: "client_credentials", client_id: pairing.id, client_secret: pairing.secret };
  const { body, headers } = await grant(fields, { timeoutS: TOKEN_TIMEOUT_S }).catch(async (problem) => {
    if (isRevoked(problem)) await amend(pairing, { ending: problem.ending ?? "revoked" });
    throw problem;
  });
  // A hotspot's sign-in page has a clock of its own.
  if (!body.access_token) throw new Problem(0, {});
  const granted = {
    token: body.access_token,
    expiresAt: Date.now() + (body.expires_in - 60) * 1000,
    contact: noteContact(headers),
  };
  tokens.set(pairing.id, granted);
  // A server that was restored from a backup may know the phone again.
  if ((await currentPairing())?.ending) await amend(pairing, { ending: undefined });
  return granted;
}

/**
 * Asked anew each time, since the clock may have been changed a moment ago.
 * @param {Phone.Pairing} pairing
 */
export async function askTheTime(pairing) {
  tokens.delete(pairing.id);
  return (await tokenFor(pairing)).contact;
}

/** @param {Phone.Pairing} pairing */
export function callsAs(pairing) {
  /** @type {Api.Send} */
  const call = async (method, route, options) => {
    const once = async () => send(method, route, { ...options, token: (await tokenFor(pairing)).token });
    try {
      return await once();
    } catch (problem) {
      if (!hasCode(problem, "invalid_token")) throw problem;
      tokens.delete(pairing.id);
      return once();
    }
  };
  return /** @type {Api.Call} */ (call);
}

// This phone's pairing with one patient, and calls made under a pairing.

import { grant, hasCode, Problem, request, send } from "../shared/http.js";
import { shelf } from "../shared/store.js";
import { say } from "../shared/words.js";
import { noteContact } from "./clock.js";

/** @type {import("../shared/store.js").Shelf<Phone.Pairing>} */
const state = shelf("state");
/** @type {Map<string, {token: string, expiresAt: number, contact: Phone.Contact}>} */
const tokens = new Map();

export const currentPairing = () => state.get("pairing");

export const forgetPairing = () => state.delete("pairing");

/** @param {string} code */
export async function pair(code) {
  const { body } = await request("POST", "/v1/devices/pair", { json: { pairing_code: code, consent: true } });
  if (body.kind !== "phone") {
    throw new Error(say("connect.egg_code"));
  }
  const pairing = { id: body.client_id, secret: body.client_secret };
  await state.put("pairing", pairing);
  await learnOwner(pairing);
  // Asks the browser not to clear the pairing, or unsent recordings, when it is short of space.
  navigator.storage?.persist();
}

/**
 * Keeps the patient's name and tasks with the pairing, so that they hold offline too. A later visit corrects them.
 * @param {Phone.Pairing} pairing
 */
export async function learnOwner(pairing) {
  const owner = (await callsAs(pairing)("GET", "/v1/me").catch(() => null))?.body;
  if (!owner?.patient_name) return pairing.name;
  const learnt = { name: owner.patient_name, tasks: owner.tasks };
  await state.swap("pairing", (stored) => (stored?.id === pairing.id ? { ...stored, ...learnt } : undefined));
  return learnt.name;
}

/** @param {unknown} problem */
export const isRevoked = (problem) => hasCode(problem, "unknown_device");

/** @param {Phone.Pairing} pairing */
async function tokenFor({ id, secret }) {
  const held = tokens.get(id);
  if (held && held.expiresAt > Date.now()) return held;
  const { body, headers } = await grant({
    grant_type: "client_credentials",
    client_id: id,
    client_secret: secret,
  });
  // A hotspot's sign-in page can answer 200 too, and has a clock of its own.
  if (!body.access_token) throw new Problem(0, {});
  const granted = {
    token: body.access_token,
    expiresAt: Date.now() + (body.expires_in - 60) * 1000,
    contact: noteContact(headers),
  };
  tokens.set(id, granted);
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

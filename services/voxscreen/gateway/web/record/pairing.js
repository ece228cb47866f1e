// This phone's pairing with one patient, and calls made under a pairing.

import { grant, request } from "../shared/http.js";
import { shelf } from "../shared/store.js";

const state = shelf("state");
const tokens = new Map();
// The Date header has whole seconds and the network adds delay, so a small difference is no error.
const CLOCK_ERROR_MS = 120_000;

/** {id, secret, name}, or undefined. */
export const currentPairing = () => state.get("pairing");

export const forgetPairing = () => state.delete("pairing");

export async function pair(code) {
  const { body } = await request("POST", "/v1/devices/pair", { json: { pairing_code: code, consent: true } });
  if (body.kind !== "phone") {
    throw new Error("That code was for an EGG machine. Ask your clinic for a code for a phone.");
  }
  const pairing = { id: body.client_id, secret: body.client_secret };
  await state.put("pairing", pairing);
  await learnName(pairing);
  // Asks the browser not to clear the pairing, or unsent recordings, when it is short of space.
  navigator.storage?.persist();
}

/** Keeps the patient's name with the pairing, so that it shows offline too. A later visit corrects it. */
export async function learnName(pairing) {
  const name = (await callAs(pairing, "GET", "/v1/me").catch(() => null))?.patient_name ?? pairing.name;
  await state.swap("pairing", (stored) => (stored?.id === pairing.id ? { ...stored, name } : undefined));
  return name;
}

export const isRevoked = (problem) => problem.code === "unknown_device";

async function tokenFor({ id, secret }) {
  if (!(tokens.get(id)?.expiresAt > Date.now())) {
    const { body, headers } = await grant({
      grant_type: "client_credentials",
      client_id: id,
      client_secret: secret,
    });
    const behindMs = Date.parse(headers.get("Date")) - Date.now();
    tokens.set(id, {
      token: body.access_token,
      expiresAt: Date.now() + (body.expires_in - 60) * 1000,
      behindMs: Math.abs(behindMs) > CLOCK_ERROR_MS ? behindMs : 0,
    });
  }
  return tokens.get(id);
}

/** A time on this phone's clock, by the server's. A wrong clock would misdate a recording or have it refused. */
export const serverTime = async (pairing, ms) => new Date(ms + (await tokenFor(pairing)).behindMs);

export async function callAs(pairing, method, path, options) {
  const call = async () =>
    (await request(method, path, { ...options, token: (await tokenFor(pairing)).token })).body;
  try {
    return await call();
  } catch (problem) {
    if (problem.code !== "invalid_token") throw problem;
    tokens.delete(pairing.id);
    return call();
  }
}

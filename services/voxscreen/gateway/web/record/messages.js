// The clinic's messages, kept on the phone so that advice can be read with no connection.

import { callsAs, isRevoked } from "./pairing.js";
import { slot } from "./shelves.js";

const MOST = 500;
/** @type {Phone.Slot<Phone.Messages>} */
const kept = slot("messages");

export const forgetMessages = kept.delete;

/** @param {Phone.Pairing} pairing */
export async function keptMessages({ id }) {
  const found = await kept.get();
  return found?.pairingId === id ? found : undefined;
}

/**
 * Tells the clinic which have been read. What fails here is tried again after the next fetch.
 * @param {Phone.Pairing} pairing
 * @param {string[]} ids
 */
async function tellRead(pairing, ids) {
  for (const id of ids) {
    await callsAs(pairing)("POST", "/v1/me/messages/{message_id}/read", { path: { message_id: id } }).catch(
      () => {},
    );
  }
}

/** @param {Phone.Pairing} pairing */
export async function fetchMessages(pairing) {
  const { body } = await callsAs(pairing)("GET", "/v1/me/messages", {
    query: { limit: MOST },
    timeoutS: 20,
  }).catch(async (problem) => {
    if (isRevoked(problem)) await forgetMessages();
    throw problem;
  });
  /** @param {Phone.Messages} [old] */
  const merged = (old) => ({
    ...body,
    pairingId: pairing.id,
    at: Date.now(),
    untold: body.items.filter(({ id, read_at: at }) => !at && old?.untold.includes(id)).map(({ id }) => id),
  });
  const fresh = merged(await kept.swap(merged));
  tellRead(pairing, fresh.untold);
  return fresh;
}

/**
 * @param {Phone.Pairing} pairing
 * @param {string} id
 */
export async function markRead(pairing, id) {
  await kept.swap((old) => old && { ...old, untold: [...old.untold, id] });
  await tellRead(pairing, [id]);
}

// Recordings on their way to the clinic. Each is on disk before it is sent, and stays until it is acknowledged.
//
// An entry carries the pairing that it was made under and is sent under no other, so that on a shared phone
// one person's voice is never filed as another's. It is "held" while its sitting goes on (holding.js). Its
// state then goes from "waiting" to "sent" to "checked", or from "waiting" to "refused". A date is never a
// reason to refuse: the recording then goes with none.

import { hasCode, Problem } from "../shared/http.js";
import { shelf } from "../shared/store.js";
import { uploadTimeoutS } from "../shared/uploads.js";
import { say } from "../shared/words.js";
import { dateOf } from "./clock.js";
import { askTheTime, callsAs, currentPairing, isRevoked } from "./pairing.js";

/** @type {import("../shared/store.js").Shelf<Phone.Entry>} */
export const outbox = shelf("outbox");
const AT_ONCE_S = 0.2;
const LONGEST_PAUSE_S = 30;
// Short, so that a slow analysis does not hold up the next recording.
const WAIT_S = 5;
// A sitting that has stood still for this long may never be finished, so what there is of it goes.
const HELD_MS = 10 * 60_000;
const OWED = ["waiting", "sent"];
const DATE_REFUSED = "recorded_at:";
/** @type {Partial<Phone.Entry>} */
const UNDATED = { state: "waiting", when: { settled: null } };

export const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));

/** Oldest first, and with `parts` even if release 0.1.0 stored them. */
export async function entries() {
  const all = await outbox.all();
  for (const entry of all) {
    const { audio, fileName = "recording" } = entry;
    entry.parts ??= audio ? [{ channel: "voice", audio, fileName }] : [];
  }
  return all.sort((one, other) => one.queuedAt - other.queuedAt);
}

/** @param {Phone.Entry} entry */
export async function discard(entry) {
  await outbox.delete(entry.key);
  announce();
}

/**
 * Another tab may have moved the entry on already, or discarded it.
 * @param {Phone.Entry} entry
 * @param {Partial<Phone.Entry>} change
 */
export async function advance(entry, change) {
  await outbox.swap(entry.key, (stored) =>
    stored?.state === entry.state ? { ...stored, ...change } : undefined,
  );
  announce();
}

/** @param {Phone.Entry} entry */
async function send(entry) {
  const body = new FormData();
  const settled = dateOf(entry, await askTheTime(entry.pairing));
  // Kept, so that a later change of the clock does not matter.
  await advance(entry, { when: { settled } });
  if (settled === null) body.set("date_uncertain", "true");
  else body.set("recorded_at", new Date(settled).toISOString());
  body.set("answers", JSON.stringify(entry.answers));
  if (entry.sitting) body.set("sitting", entry.sitting.id);
  for (const { channel, audio } of entry.parts) body.set(channel, new Blob([audio]), "recording");
  const { body: receipt } = await callsAs(entry.pairing)("POST", "/v1/recordings", {
    body,
    headers: { "Idempotency-Key": entry.key },
    timeoutS: uploadTimeoutS(entry.parts.reduce((bytes, { audio }) => bytes + audio.byteLength, 0)),
  });
  // A hotspot's sign-in page can answer 200 too.
  if (!receipt.assessment_id) throw new Problem(0, {});
  await advance(entry, { state: "sent", assessmentId: receipt.assessment_id, parts: [], audio: null });
}

/** @param {Phone.Entry} entry */
async function check(entry) {
  const reply = await callsAs(entry.pairing)("GET", "/v1/me/assessments/{assessment_id}", {
    path: { assessment_id: String(entry.assessmentId) },
    query: { wait: WAIT_S },
  });
  const { status, advice, retakes } = reply.body;
  if (!status) throw new Problem(0, {});
  if (status !== "pending")
    await advance(entry, { state: "checked", advice, retakes, checkedAt: Date.now() });
  return status === "pending";
}

/**
 * The server takes an upload whole or not at all, so the part that it names is set apart. If it names none, as
 * when they are too large together, the largest is tried alone. Resolves to whether any are still to be sent.
 * @param {Phone.Entry} entry
 * @param {string} detail
 */
async function refuse(entry, detail) {
  const named = entry.parts.find(({ channel }) => detail.startsWith(`${channel}: `));
  const reason = named ? detail.slice(`${named.channel}: `.length) : detail;
  if (entry.parts.length < 2) {
    await advance(entry, { state: "refused", reason });
    return false;
  }
  const part = named ?? entry.parts.reduce((a, b) => (b.audio.byteLength > a.audio.byteLength ? b : a));
  // The copy comes first and has a fixed key, so that a closed tab neither loses the part nor doubles it.
  const key = `${entry.key}-${part.channel}`;
  const apart = { ...entry, key, parts: [part], queuedAt: entry.queuedAt - 0.5 };
  await outbox.swap(
    key,
    (stored) => stored ?? (named ? { ...apart, state: "refused", reason, answers: {} } : apart),
  );
  await advance(entry, {
    parts: entry.parts.filter((other) => other !== part),
    refused: [...(entry.refused ?? []), ...(named ? [part.channel] : [])],
  });
  return true;
}

/**
 * Takes the entry one step on. Resolves to the seconds to leave before trying again, or 0.
 * @param {Phone.Entry} entry
 */
async function attempt(entry) {
  try {
    if (entry.state === "waiting") await send(entry);
    else if (await check(entry)) return AT_ONCE_S;
  } catch (problem) {
    // A form that arrives cut off is the connection's fault, not the recording's.
    if (
      !(problem instanceof Problem) ||
      problem.passing ||
      hasCode(problem, "malformed_form", "invalid_token")
    ) {
      if (!entry.delayed) await advance(entry, { delayed: true });
      return (
        (problem instanceof Problem && problem.retryAfterS) || Math.min(2 ** failures++, LONGEST_PAUSE_S)
      );
    }
    if (problem.message.startsWith(DATE_REFUSED)) {
      await advance(entry, UNDATED);
      return AT_ONCE_S;
    }
    const reason = isRevoked(problem) ? say("sending.revoked") : problem.message;
    if (entry.state === "sent") await discard(entry);
    else if (await refuse(entry, reason)) return AT_ONCE_S;
  }
  failures = 0;
  return 0;
}

/** Keeps only the last result, and nothing that an earlier pairing has delivered. */
async function tidy() {
  const [pairing, all] = [await currentPairing(), await entries()];
  for (const entry of all.filter(({ state }) => state === "sent" || state === "checked")) {
    if (entry.pairing.id !== pairing?.id || (entry.state === "checked" && entry !== all.at(-1))) {
      await outbox.delete(entry.key);
    }
  }
}

/** Release 0.1.0 gave up on a recording whose date was refused. */
async function retryWithoutDates() {
  for (const entry of await entries()) {
    if (entry.state === "refused" && entry.reason?.startsWith(DATE_REFUSED)) await advance(entry, UNDATED);
  }
}

/** Resolves to the seconds for which each of the others is still held. */
async function releaseAbandoned() {
  const pairing = await currentPairing();
  const pauses = [];
  for (const entry of (await entries()).filter(({ state }) => state === "held")) {
    const leftMs = HELD_MS - Math.abs(Date.now() - (entry.heldAt ?? 0));
    if (leftMs > 0 && entry.pairing.id === pairing?.id) pauses.push(leftMs / 1000);
    else await advance(entry, { state: "waiting" });
  }
  return pauses;
}

let failures = 0;
let flushing = Promise.resolve();
let timer = 0;

async function drain() {
  clearTimeout(timer);
  await retryWithoutDates();
  const pauses = await releaseAbandoned();
  for (const state of OWED) {
    await tidy();
    for (const entry of await entries()) {
      if (entry.state === state) pauses.push(await attempt(entry));
    }
  }
  announce();
  if (pauses.some(Boolean)) timer = setTimeout(flush, 1000 * Math.min(...pauses.filter(Boolean)));
}

/** Sends whatever is owed, and goes on trying for as long as the page is open. */
export function flush() {
  flushing = flushing.then(drain, drain);
  return flushing;
}

window.addEventListener("online", flush);
document.addEventListener("visibilitychange", () => document.hidden || flush());

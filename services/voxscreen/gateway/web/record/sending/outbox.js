// Recordings on their way to the clinic. Each is on disk before it is sent, and stays until it is acknowledged.
//
// An entry carries the pairing that it was made under, and is sent under no other patient's, so that on a shared
// phone one person's voice is never filed as another's. It is "held" while its sitting goes on (holding.js). Its
// state then goes from "waiting" to "sent" to "checked", or from "waiting" to "refused". One that is refused
// because its pairing has ended waits again once its patient has paired anew. A date is never a reason to refuse:
// the recording then goes with none.

import { PHONE_TASKS } from "../../rules.js";
import { hasCode, Problem } from "../../shared/http.js";
import { askTheTime, callsAs, currentPairing, isOwn, isRevoked } from "../pairing.js";
import { outbox } from "../shelves.js";
import { dateOf } from "./clock.js";

// On a weak signal an upload takes as long as it takes. Only one that stands still is begun again.
const [STALL_S, LONGEST_UPLOAD_S] = [90, 3600];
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
export const announce = () => changes.dispatchEvent(new Event("change"));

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
  if (entry.answers) body.set("answers", JSON.stringify(entry.answers));
  if (entry.sitting) body.set("sitting", entry.sitting.id);
  // An upload names one recorder, and a trend rests most on the first part.
  const parts = PHONE_TASKS.flatMap((task) => entry.parts.filter(({ channel }) => channel === task));
  if (parts[0]?.recorder) body.set("recorder", JSON.stringify(parts[0].recorder));
  for (const { channel, audio } of parts) body.set(channel, new Blob([audio]), "recording");
  const receipt = await upload(entry, body);
  if (!receipt.assessment_id) throw new Problem(0, {});
  await advance(entry, { state: "sent", assessmentId: receipt.assessment_id, parts: [], audio: null });
  await dropReplaced(entry);
}

/**
 * @param {Phone.Entry} entry
 * @param {FormData} body
 */
async function upload({ pairing, key }, body) {
  const stalled = new AbortController();
  const watch = () => setTimeout(() => stalled.abort(new Problem(0, {})), STALL_S * 1000);
  let watchdog = watch();
  /** @param {number} detail */
  function onProgress(detail) {
    clearTimeout(watchdog);
    watchdog = watch();
    changes.dispatchEvent(new CustomEvent("progress", { detail }));
  }
  const watched = { onProgress, signal: stalled.signal, timeoutS: LONGEST_UPLOAD_S };
  try {
    const headers = { "Idempotency-Key": key };
    return (await callsAs(pairing)("POST", "/v1/recordings", { body, headers, ...watched })).body;
  } finally {
    clearTimeout(watchdog);
  }
}

/**
 * Forgets each chosen file that was refused for a part which has now arrived. The file itself is still on the
 * phone, which is not so of what the page recorded.
 * @param {Phone.Entry} sent
 */
async function dropReplaced(sent) {
  /** @param {Phone.Part} part */
  const isReplaced = ({ channel, fileName }) =>
    !/^recording\.(flac|wav)$/.test(fileName) && sent.parts.some((part) => part.channel === channel);
  for (const entry of await entries()) {
    const failed = entry.state === "refused" && !isStranded(entry) && entry.pairing.id === sent.pairing.id;
    if (failed && entry.queuedAt < sent.queuedAt && entry.parts.every(isReplaced)) await discard(entry);
  }
}

/** @param {Phone.Entry} entry */
async function check(entry) {
  const reply = await callsAs(entry.pairing)("GET", "/v1/me/assessments/{assessment_id}", {
    path: { assessment_id: String(entry.assessmentId) },
    query: { wait: WAIT_S },
  });
  const { status, advice, retakes, received_at: received } = reply.body;
  if (!status) throw new Problem(0, {});
  if (status !== "pending") {
    const receivedAt = received ? Date.parse(received) : undefined;
    await advance(entry, { state: "checked", advice, retakes, receivedAt, checkedAt: Date.now() });
  }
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
    (stored) => stored ?? (named ? { ...apart, state: "refused", reason, answers: undefined } : apart),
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
    failures = 0;
    if (problem.message.startsWith(DATE_REFUSED)) {
      await advance(entry, UNDATED);
      return AT_ONCE_S;
    }
    if (entry.state === "sent") await discard(entry);
    else if (isRevoked(problem)) {
      await advance(entry, { state: "refused", stranded: true });
      return AT_ONCE_S;
    } else if (await refuse(entry, problem.message)) return AT_ONCE_S;
  }
  failures = 0;
  return 0;
}

/** Keeps only the last result, and nothing that another patient has delivered. */
async function tidy() {
  const [pairing, all] = [await currentPairing(), await entries()];
  for (const entry of all.filter(({ state }) => state === "sent" || state === "checked")) {
    if (!isOwn(pairing, entry) || (entry.state === "checked" && entry !== all.at(-1))) {
      await outbox.delete(entry.key);
    }
  }
}

/**
 * Whether it was refused only because its pairing had ended. Release 0.1.0 said so in words.
 * @param {Phone.Entry} entry
 */
export const isStranded = (entry) => entry.stranded ?? Boolean(entry.reason?.includes("no longer connected"));

async function retryRefused() {
  const pairing = await currentPairing();
  for (const entry of (await entries()).filter(({ state }) => state === "refused")) {
    // Release 0.1.0 gave up on a recording whose date was refused.
    if (!isStranded(entry) && entry.reason?.startsWith(DATE_REFUSED)) await advance(entry, UNDATED);
    else if (isStranded(entry) && pairing && !pairing.ending && isOwn(pairing, entry)) {
      const { id, secret } = pairing;
      await advance(entry, { state: "waiting", pairing: { id, secret }, stranded: false, delayed: false });
    }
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
  await retryRefused();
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

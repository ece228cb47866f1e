// The patient's answers for the sitting in hand, and the urgent advice that one of them calls for.

import { QUESTIONS } from "../rules.js";
import { byId, fill, h, notice } from "../shared/dom.js";
import { SITTING_MS, sittingFor } from "../shared/sitting/identity.js";
import { say } from "../shared/words.js";
import { ago } from "./sending/clock.js";
import { queueReport, unsentReports } from "./sending/reports.js";

const KEY = "answers";

/** @returns {Phone.Draft | null} */
const stored = () => JSON.parse(localStorage.getItem(KEY) ?? "null");

/** @param {Phone.Draft} draft */
const store = (draft) => localStorage.setItem(KEY, JSON.stringify(draft));

/**
 * Older answers may no longer be true.
 * @param {Phone.Pairing} [pairing]
 */
function fresh(pairing) {
  const draft = stored();
  return draft && draft.pairingId === pairing?.id && Math.abs(Date.now() - draft.at) < SITTING_MS
    ? draft
    : undefined;
}

/** @param {Phone.Pairing} pairing */
export const wasJustAsked = (pairing) => Boolean(fresh(pairing));

/** @param {Phone.Pairing} [pairing] */
export const answersOf = (pairing) => fresh(pairing)?.answers ?? {};

/**
 * The sitting that the answers have opened, until it has a recording.
 * @param {Phone.Pairing} pairing
 */
export function answeredSitting(pairing) {
  const draft = fresh(pairing);
  return draft?.recorded ? undefined : draft?.sitting;
}

/** @param {Sitting.Identity} sitting */
export function noteRecorded({ id }) {
  const draft = stored();
  if (draft?.sitting?.id === id) store({ ...draft, recorded: true });
}

/**
 * @param {Phone.Pairing} pairing
 * @param {Api.Answers} answers
 * @param {Sitting.Identity} [inHand] the sitting that is being added to
 */
export function keepAnswers(pairing, answers, inHand) {
  const sitting = sittingFor(Date.now(), inHand ?? answeredSitting(pairing));
  const before = fresh(pairing);
  const same = before?.sitting?.id === sitting.id ? before : undefined;
  const { id: pairingId, secret } = pairing;
  store({ ...same, pairingId, secret, at: Date.now(), when: ago(), answers, sitting });
  showUrgentAdvice(pairing);
}

/** Sends the answers as they stand, unless they have been sent so. */
export function sendAnswers() {
  const draft = stored();
  // Release 0.1.0 sent them with the recording, and kept no more than the answers here.
  if (!draft?.when || !draft.sitting || !draft.secret || !Object.keys(draft.answers).length) return;
  const { pairingId: id, secret, answers, when, sitting } = draft;
  if (JSON.stringify(answers) === draft.queued) return;
  store({ ...draft, queued: JSON.stringify(answers) });
  queueReport({ pairing: { id, secret }, answers, when, sitting });
}

/** @param {Api.Answers} answers */
export const isUrgent = (answers) => QUESTIONS.some(({ name, urgent }) => urgent && answers[name]);

/** @param {Api.Answers} answers */
export const hasYes = (answers) => Object.values(answers).includes(true);

export const forgetAnswers = () => localStorage.removeItem(KEY);

/**
 * The rule and its words came with the page, so they wait for no connection.
 * @param {Phone.Pairing} [pairing]
 */
export function showUrgentAdvice(pairing) {
  const [draft, banner] = [fresh(pairing), byId("urgent")];
  if (!draft || !isUrgent(draft.answers)) return fill(banner);
  if (!banner.hasChildNodes()) {
    const action = `${say("urgent.action")} ${say("urgent.do_not_wait")}`;
    fill(banner, notice("danger", h("strong", say("urgent.headline")), action, h("p", { role: "status" })));
    // With large type, the question is a screen or more below it.
    banner.scrollIntoView({ block: "nearest" });
  }
  const left = isUrgent(JSON.parse(draft.queued ?? "{}"));
  const arrived = left && !unsentReports(pairing).some(({ answers }) => isUrgent(answers));
  const [line, words] = [banner.querySelector("p"), say(arrived ? "urgent.told" : "urgent.not_told")];
  if (line && draft.when && line.textContent !== words) line.textContent = words;
}

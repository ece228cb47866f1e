// The patient's answers for the sitting in hand, and the urgent advice that one of them calls for.

import { QUESTIONS } from "../rules.js";
import { byId, fill, h, notice } from "../shared/dom.js";
import { SITTING_MS } from "../shared/sitting/identity.js";
import { say } from "../shared/words.js";

const KEY = "answers";

/**
 * Older answers may no longer be true.
 * @param {Phone.Pairing} [pairing]
 * @returns {Api.Answers | undefined}
 */
function fresh(pairing) {
  const kept = JSON.parse(localStorage.getItem(KEY) ?? "null");
  return kept && kept.pairingId === pairing?.id && Math.abs(Date.now() - kept.at) < SITTING_MS
    ? kept.answers
    : undefined;
}

/** @param {Phone.Pairing} pairing */
export const wasJustAsked = (pairing) => Boolean(fresh(pairing));

/** @param {Phone.Pairing} [pairing] */
export const answersOf = (pairing) => fresh(pairing) ?? {};

/**
 * @param {Phone.Pairing} pairing
 * @param {Api.Answers} answers
 */
export function keepAnswers(pairing, answers) {
  showUrgentAdvice(answers);
  localStorage.setItem(KEY, JSON.stringify({ pairingId: pairing.id, at: Date.now(), answers }));
}

/** @param {Api.Answers} answers */
export const isUrgent = (answers) => QUESTIONS.some(({ name, urgent }) => urgent && answers[name]);

/** @param {Api.Answers} answers */
export const hasWarningSign = (answers) => Object.values(answers).includes(true);

export const forgetAnswers = () => localStorage.removeItem(KEY);

/**
 * The rule and its words came with the page, so they wait for no connection.
 * @param {Api.Answers} answers
 */
export function showUrgentAdvice(answers) {
  const needed = isUrgent(answers);
  const banner = byId("urgent");
  if (needed === banner.hasChildNodes()) return;
  const action = `${say("urgent.action")} ${say("urgent.do_not_wait")}`;
  fill(banner, needed && notice("danger", h("strong", say("urgent.headline")), action));
}

// The patient's answers for the recording in hand, and the urgent advice that one of them calls for.

import { fill, h, notice } from "../shared/dom.js";

// Long enough to cover retakes and a reload. Older answers may no longer be true.
const FRESH_MS = 6 * 3600 * 1000;
const KEY = "answers";

const kept = () => JSON.parse(localStorage.getItem(KEY));

export const wasJustAsked = (pairing) =>
  kept()?.pairingId === pairing?.id && Date.now() - kept()?.at < FRESH_MS;

export const answersOf = (pairing) => (wasJustAsked(pairing) ? kept().answers : {});

export function keepAnswers(pairing, answers) {
  showUrgentAdvice(answers);
  localStorage.setItem(KEY, JSON.stringify({ pairingId: pairing.id, at: Date.now(), answers }));
}

export const forgetAnswers = () => localStorage.removeItem(KEY);

/** The words are the page's own, as they must not wait for a server. */
export function showUrgentAdvice({ trouble_breathing: needed = false }) {
  const banner = document.getElementById("urgent");
  if (needed === banner.hasChildNodes()) return;
  const advice = "Call your emergency number or go to an emergency department. Do not wait for a reply here.";
  fill(banner, needed && notice("danger", h("strong", "Trouble breathing needs urgent care now."), advice));
}

// The patient's page: which screen shows, and for whom.

import { byId, fill, focusHeading, h, named, notice } from "../shared/dom.js";
import { poll } from "../shared/time.js";
import { say, sayAround } from "../shared/words.js";
import { sendAnswers, showUrgentAdvice, wasJustAsked } from "./answers.js";
import { isMovable, lastAttempt, recall, remember, wasPairedBy } from "./connecting.js";
import { keptMessages } from "./messages.js";
import { enter, onTraversal } from "./navigation.js";
import { keepOfflineCopy } from "./offline.js";
import { currentPairing, learnOwner } from "./pairing.js";
import { changes, entries, flush } from "./sending/outbox.js";
import { sendReports } from "./sending/reports.js";
import { nextRound } from "./sending/rounds.js";
import { connectView } from "./views/connect-view.js";
import { historyView } from "./views/history-view.js";
import { homeView, outboxStatus } from "./views/home-view.js";
import { questionsView } from "./views/questions-view.js";
import { recorderView } from "./views/recorder-view.js";

const VIEWS = { home: homeView, history: historyView, questions: questionsView, recorder: recorderView };
const RECALL_EVERY_S = 10;
const view = byId("view");
let leaving = new AbortController();
/** @type {{name?: Phone.View, pairing?: Phone.Pairing}} */
let shown = {};

/** @param {string} [name] */
const showName = (name) => fill(byId("whose"), name && sayAround("page.whose", { name: named(name) }));

const codeInAddress = () => new URLSearchParams(location.hash.slice(1)).get("code");

/**
 * The code stays in the address for as long as it is of use: to a reload, and to a scanner's "Open in browser".
 * @param {Phone.Pairing} [pairing]
 * @param {string} [offered]
 */
function addressFor(pairing, offered) {
  const code = offered ?? (isMovable(pairing) && pairing?.code);
  return location.pathname + (code ? `#${new URLSearchParams({ code })}` : "");
}

/** @type {Phone.Go} */
async function go(name, options = {}) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [pairing, all, attempt] = await Promise.all([currentPairing(), entries(), lastAttempt.get()]);
  // Another tab may have paired the phone with someone else. What was begun here is not theirs.
  if (pairing?.id !== shown.pairing?.id && name !== "connect") name = "home";
  if (!pairing || pairing.ending) name = "connect";
  // Answers that have gone stale, if only by a jump of the clock, are asked again and not just left out.
  else if (name === "recorder" && !wasJustAsked(pairing)) name = "questions";
  const messages = pairing && (await keptMessages(pairing));
  if (!signal.aborted) await enter(name, addressFor(pairing, options.code));
  if (signal.aborted) return;
  shown = { name, pairing };

  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  showName(pairing?.name);
  showUrgentAdvice(pairing);
  const content =
    pairing && name !== "connect"
      ? VIEWS[name]({ pairing, go, signal, messages, round: nextRound(pairing, all) })
      : connectView({ pairing, go }, { typed: attempt?.code, ...options });
  const unsent = name === "connect" && outboxStatus(pairing?.ending && pairing, signal).region;
  focusHeading(fill(view, h("div.stack", content, unsent)));
  window.scrollTo(0, 0);
  // The page may have stood at home for days, so the tasks are asked for again as a sitting begins.
  if (pairing && (name === "home" || name === "questions" || pairing.ending)) catchUp(pairing, signal);
  if (options.unreachable) poll(RECALL_EVERY_S, signal, async () => (await recall()) && start());
}

/**
 * @param {Phone.Pairing} pairing
 * @param {AbortSignal} signal
 */
async function catchUp(pairing, signal) {
  const owner = await learnOwner(pairing);
  if (!owner || signal.aborted) return;
  if (pairing.ending) return start();
  showName(owner.patient_name);
  // It is now known which earlier pairings were this patient's.
  flush();
  sendReports();
}

async function start() {
  const code = codeInAddress();
  let unreachable = false;
  if (!(await currentPairing())) {
    if (!shown.name) fill(view, h("p", { role: "status" }, say("page.opening")));
    unreachable = !(await recall());
  }
  const pairing = await currentPairing();
  if (code && !wasPairedBy(pairing, code)) return go("connect", { code, unreachable });
  // Not while a new code is offered: a late reply would put the earlier patient back in the cookie.
  if (pairing && !pairing.ending) remember(pairing);
  await go("home", { unreachable });
}

onTraversal((name) => (name && name !== "connect" ? go(name) : start()));
changes.addEventListener("change", () => showUrgentAdvice(shown.pairing));
document.addEventListener("visibilitychange", async () => {
  if (document.hidden) return sendAnswers();
  sendReports();
  if ((await currentPairing())?.id !== shown.pairing?.id) go("home");
});

try {
  // The page may have been closed in the middle of the questions.
  sendAnswers();
  sendReports();
  await start();
  flush();
  const isIdle = async () =>
    shown.name === "home" &&
    !document.querySelector("dialog") &&
    (await entries()).every(({ parts }) => !parts.length);
  // With no connection, the copy from an earlier visit stays as it is.
  keepOfflineCopy(isIdle).catch(() => {});
} catch (error) {
  fill(view, notice("danger", h("h1", say("page.cannot_start")), h("p", say("page.needs_storage"))));
  throw error;
}

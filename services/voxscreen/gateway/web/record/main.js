// The patient's page: which screen shows, and for whom.

import { byId, fill, focusHeading, h, named, notice } from "../shared/dom.js";
import { say, sayAround } from "../shared/words.js";
import { answersOf, showUrgentAdvice, wasJustAsked } from "./answers.js";
import { keepOfflineCopy } from "./offline.js";
import { entries, flush } from "./outbox.js";
import { currentPairing, learnOwner } from "./pairing.js";
import { nextRound } from "./rounds.js";
import { connectView } from "./views/connect-view.js";
import { homeView, outboxStatus } from "./views/home-view.js";
import { questionsView } from "./views/questions-view.js";
import { recorderView } from "./views/recorder-view.js";

const VIEWS = { home: homeView, questions: questionsView, recorder: recorderView };
const view = byId("view");
let leaving = new AbortController();
/** @type {string | undefined} */
let shownFor;

/** @param {string} [name] */
const showName = (name) => fill(byId("whose"), name && sayAround("page.whose", { name: named(name) }));

/** @type {Phone.Go} */
async function go(name, options) {
  const [pairing, all] = await Promise.all([currentPairing(), entries()]);
  // Another tab may have paired the phone with someone else. What was begun here is not theirs.
  if (pairing?.id !== shownFor && name !== "connect") name = "home";
  if (!pairing) name = "connect";
  // Answers that have gone stale, if only by a jump of the clock, are asked again and not just left out.
  else if (name === "recorder" && !wasJustAsked(pairing)) name = "questions";
  shownFor = pairing?.id;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;

  showName(pairing?.name);
  showUrgentAdvice(answersOf(pairing));
  const content =
    pairing && name !== "connect"
      ? VIEWS[name]({ pairing, go, signal, round: nextRound(pairing, all) })
      : connectView({ pairing, go }, options);
  const unsent = name === "connect" && outboxStatus(options?.revoked ? pairing : undefined, signal);
  focusHeading(fill(view, h("div.stack", content, unsent)));
  window.scrollTo(0, 0);
  // The page may have stood at home for days, so the tasks are asked for again as a sitting begins.
  if (pairing && (name === "home" || name === "questions"))
    learnOwner(pairing).then((learnt) => shownFor === pairing.id && showName(learnt));
}

/** The code is a secret until it is used, so it leaves the address and the history at once. */
function start() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  history.replaceState(null, "", location.pathname);
  return code ? go("connect", { code }) : go("home");
}

window.addEventListener("hashchange", start);
document.addEventListener("visibilitychange", async () => {
  if (!document.hidden && (await currentPairing())?.id !== shownFor) go("home");
});

try {
  await start();
  flush();
  // With no connection, the copy from an earlier visit stays as it is.
  keepOfflineCopy().catch(() => {});
} catch (error) {
  fill(view, notice("danger", h("h1", say("page.cannot_start")), h("p", say("page.needs_storage"))));
  throw error;
}

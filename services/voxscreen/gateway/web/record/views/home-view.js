// The first screen of a paired phone: what became of the last recording, a way to make one, and the messages.

import { MOVING_MINUTES } from "../../rules.js";
import { button, fill, h } from "../../shared/dom.js";
import { momentOf, poll } from "../../shared/time.js";
import { say } from "../../shared/words.js";
import { alertsView } from "../alerts/alerts-view.js";
import { isMovable } from "../connecting.js";
import { fetchMessages, markRead } from "../messages.js";
import { currentPairing, isRevoked } from "../pairing.js";
import { changes, entries } from "../sending/outbox.js";
import { closeSitting, latestOf, nextRound, repliesSince } from "../sending/rounds.js";
import { waysToLeave } from "./leaving.js";
import { messageCards } from "./message-cards.js";
import { nextRecording } from "./next-recording.js";
import { needsRetake, sendingStatus } from "./sending-status.js";

const MESSAGES_EVERY_S = 10;

/**
 * Touches the region only when its words change, or a screen reader would repeat them.
 * @param {HTMLElement} region
 * @param {() => Ui.Child} content
 */
function update(region, content) {
  const fresh = fill(h("div"), content());
  if (fresh.textContent !== region.textContent) fill(region, [...fresh.childNodes]);
}

/**
 * A live region that follows the outbox. `consider` gets all its entries, and says what the clinician has said.
 * @param {Phone.Pairing | undefined} pairing
 * @param {AbortSignal} signal
 * @param {(all: Phone.Entry[]) => Phone.Word | undefined} [consider]
 */
export function outboxStatus(pairing, signal, consider) {
  const region = h("div.stack", { role: "status" });
  async function refresh() {
    const [all, current] = await Promise.all([entries(), pairing && currentPairing()]);
    // By now it may be known which earlier pairings were this patient's.
    const known = current?.id === pairing?.id ? current : pairing;
    update(region, () => sendingStatus(known, all, consider?.(all)));
  }
  changes.addEventListener("change", refresh, { signal });
  refresh();
  return { region, refresh };
}

/**
 * The messages, from the phone's copy and then from the clinic. One counts as read once its words are on screen.
 * @param {Phone.Page} page
 * @param {(items: Api.Message[], unread: Set<string>) => void} onChange
 */
function messageList({ pairing, go, signal, messages }, onChange) {
  const [region, doubt] = [h("div.stack", { "aria-live": "polite" }), h("div")];
  // A message stays marked as new for this whole visit.
  const [unread, seen] = [new Set(), new Set(messages?.untold)];
  const watcher = new IntersectionObserver(
    (sightings) => {
      for (const { target } of sightings.filter((sighting) => sighting.isIntersecting)) {
        const id = String(target.getAttribute("data-message"));
        if (!seen.has(id)) markRead(pairing, id);
        seen.add(id);
      }
    },
    { rootMargin: "0px 0px -10%" },
  );
  signal.addEventListener("abort", () => watcher.disconnect());

  /** @param {Phone.Messages} latest */
  function show(latest) {
    messages = latest;
    for (const { id, read_at: readAt } of latest.items) if (!readAt && !seen.has(id)) unread.add(id);
    update(region, () => messageCards(latest, unread));
    watcher.disconnect();
    for (const words of region.querySelectorAll("[data-message]")) watcher.observe(words);
    onChange(latest.items, unread);
  }

  async function look() {
    try {
      show(await fetchMessages(pairing));
      fill(doubt);
    } catch (problem) {
      if (isRevoked(problem) && !signal.aborted) return go("home");
      const asOf = messages && say("messages.as_of", { moment: momentOf(messages.at) });
      fill(doubt, h("p.hint", asOf ?? say("messages.unreachable")));
    }
  }

  if (messages) show(messages);
  look();
  poll(MESSAGES_EVERY_S, signal, look);
  return [doubt, region];
}

/** @param {Phone.Page} page */
export function homeView(page) {
  const { pairing, go, signal } = page;
  let continuing = false;
  /** @type {[Api.Message[], Set<string>]} */
  let [messages, unread] = [[], new Set()];
  const start = button(say("home.record"), () => go(continuing ? "recorder" : "questions"), "primary");
  const anew = button(
    say("home.start_anew"),
    () => closeSitting(pairing).then(() => go("questions")),
    "quiet",
  );
  anew.hidden = true;

  /** @param {Phone.Entry[]} all */
  function consider(all) {
    const latest = latestOf(pairing, all);
    const replies = repliesSince(latest, messages);
    const retake = replies.some((reply) => reply.awaits_retake);
    // The clinician has the last word, so the page stops asking for the rest of that sitting.
    if (replies.length && latest && !latest.closed) closeSitting(pairing);
    const { sitting, tasks, recorded } = nextRound(pairing, replies.length ? [] : all);
    const again = !replies.length && (needsRetake(latest) || (sitting && latest?.refused?.length));
    continuing = Boolean(sitting || again);
    start.textContent = say(again || retake ? "home.record_again" : sitting ? "home.go_on" : "home.record");
    anew.hidden = recorded.length > 0 || tasks.length >= nextRound(pairing, []).tasks.length;
    return { replies, retake, news: messages.some(({ id, superseded }) => unread.has(id) && !superseded) };
  }

  const status = outboxStatus(pairing, signal, consider);
  const list = messageList(page, (...latest) => {
    [messages, unread] = latest;
    status.refresh();
  });
  return [
    h("h1", say("page.title")),
    status.region,
    nextRecording(pairing, signal),
    h("div.actions", start, anew),
    isMovable(pairing) &&
      h("details", h("summary", say("move.question")), h("p", say("move.hint", { minutes: MOVING_MINUTES }))),
    h("h2", say("messages.title")),
    list,
    button(say("history.title"), () => go("history")),
    alertsView(pairing, signal),
    h("p.hint", say("home.bookmark")),
    waysToLeave(page),
  ];
}

// The first screen of a paired phone: what became of the last recording, a way to make one, and the messages.

import { button, fill, h } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { poll } from "../../shared/time.js";
import { say } from "../../shared/words.js";
import { forgetAnswers } from "../answers.js";
import { changes, entries, flush } from "../outbox.js";
import { callsAs, forgetPairing, isRevoked } from "../pairing.js";
import { closeSitting, latestOf, nextRound } from "../rounds.js";
import { messageCards } from "./messages.js";
import { needsRetake, sendingStatus } from "./sending-status.js";

const MESSAGES_EVERY_S = 10;

/**
 * Touches the region only when its words change, or a screen reader would repeat them.
 * @param {HTMLElement} region
 * @param {Ui.Child} content
 */
function update(region, content) {
  const fresh = fill(h("div"), content);
  if (fresh.textContent !== region.textContent) fill(region, [...fresh.childNodes]);
}

/**
 * A live region that follows the outbox. `onChange` gets all its entries.
 * @param {Phone.Pairing | undefined} pairing
 * @param {AbortSignal} signal
 * @param {(all: Phone.Entry[]) => void} [onChange]
 */
export function outboxStatus(pairing, signal, onChange) {
  const region = h("div.stack", { role: "status" });
  async function refresh() {
    const all = await entries();
    update(region, sendingStatus(pairing, all));
    onChange?.(all);
  }
  changes.addEventListener("change", refresh, { signal });
  refresh();
  return region;
}

/** @param {Phone.Go} go */
function disconnect(go) {
  ask(say("disconnect.title"), {
    fields: h("p", say("disconnect.warning")),
    action: say("disconnect.confirm"),
    look: "destructive",
    async submit() {
      await forgetPairing();
      flush();
      forgetAnswers();
      await go("home");
    },
  });
}

/** @param {Phone.Page} page */
export function homeView({ pairing, go, signal }) {
  let continuing = false;
  const start = button(say("home.record"), () => go(continuing ? "recorder" : "questions"), "primary");
  const anew = button(
    say("home.start_anew"),
    () => closeSitting(pairing).then(() => go("questions")),
    "quiet",
  );
  anew.hidden = true;
  const status = outboxStatus(pairing, signal, (all) => {
    const [latest, { sitting, tasks, recorded }] = [latestOf(pairing, all), nextRound(pairing, all)];
    const again = needsRetake(latest) || (sitting && latest?.refused?.length);
    continuing = Boolean(sitting || again);
    start.textContent = say(again ? "home.record_again" : sitting ? "home.go_on" : "home.record");
    anew.hidden = recorded.length > 0 || tasks.length >= nextRound(pairing, []).tasks.length;
  });
  const messages = h("div.stack", { "aria-live": "polite" });

  async function readMessages() {
    try {
      update(messages, messageCards((await callsAs(pairing)("GET", "/v1/me/messages")).body));
    } catch (problem) {
      if (signal.aborted) return;
      if (isRevoked(problem)) go("connect", { revoked: true });
      else if (!messages.querySelector("article")) {
        update(messages, h("p.hint", say("messages.unreachable")));
      }
    }
  }

  readMessages();
  poll(MESSAGES_EVERY_S, signal, readMessages);
  return [
    h("h1", say("page.title")),
    status,
    h("div.actions", start, anew),
    h("h2", say("messages.title")),
    messages,
    h("p.hint", say("home.bookmark")),
    button(say("disconnect.offer"), () => disconnect(go), "quiet"),
  ];
}

// The first screen of a paired phone: what became of the last recording, a way to make one, and the messages.

import { button, fill, h } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { poll } from "../../shared/time.js";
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
  ask("Disconnect this phone?", {
    fields: h("p", "You will need a new code from your clinic to record or to read messages again."),
    action: "Disconnect",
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
  const start = button("Record my voice", () => go(continuing ? "recorder" : "questions"), "primary");
  const anew = button(
    "Start from the beginning",
    () => closeSitting(pairing).then(() => go("questions")),
    "quiet",
  );
  anew.hidden = true;
  const status = outboxStatus(pairing, signal, (all) => {
    const [latest, { sitting, tasks, recorded }] = [latestOf(pairing, all), nextRound(pairing, all)];
    const again = needsRetake(latest) || (sitting && latest?.refused?.length);
    continuing = Boolean(sitting || again);
    start.textContent = again ? "Record again" : sitting ? "Go on with the recording" : "Record my voice";
    anew.hidden = recorded.length > 0 || tasks.length >= nextRound(pairing, []).tasks.length;
  });
  const messages = h("div.stack", { "aria-live": "polite" });

  async function readMessages() {
    try {
      update(messages, messageCards((await callsAs(pairing)("GET", "/v1/me/messages")).body.items));
    } catch (problem) {
      if (signal.aborted) return;
      if (isRevoked(problem)) go("connect", { revoked: true });
      else if (!messages.querySelector("article")) {
        update(messages, h("p.hint", "Messages will show when your clinic can be reached."));
      }
    }
  }

  readMessages();
  poll(MESSAGES_EVERY_S, signal, readMessages);
  return [
    h("h1", "Your voice check"),
    status,
    h("div.actions", start, anew),
    h("h2", "Messages from your clinic"),
    messages,
    h("p.hint", "Bookmark this page, and come back to it in the same browser."),
    button("Not you? Disconnect this phone", () => disconnect(go), "quiet"),
  ];
}

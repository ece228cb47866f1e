// The first screen of a paired phone: what became of the last recording, a way to make one, and the messages.

import { button, fill, h } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { poll } from "../../shared/time.js";
import { forgetAnswers, wasJustAsked } from "../answers.js";
import { changes, entries } from "../outbox.js";
import { callsAs, forgetPairing, isRevoked } from "../pairing.js";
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
 * A live region that follows the outbox. `onChange` gets this pairing's latest entry.
 * @param {Phone.Pairing | undefined} pairing
 * @param {AbortSignal} signal
 * @param {(latest?: Phone.Entry) => void} [onChange]
 */
export function outboxStatus(pairing, signal, onChange) {
  const region = h("div.stack", { role: "status" });
  async function refresh() {
    const all = await entries();
    update(region, sendingStatus(pairing, all));
    onChange?.(all.findLast((entry) => entry.pairing.id === pairing?.id));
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
      forgetAnswers();
      await go("home");
    },
  });
}

/** @param {Phone.Page} page */
export function homeView({ pairing, go, signal }) {
  let retaking = false;
  const begin = () => go(retaking && wasJustAsked(pairing) ? "recorder" : "questions");
  const start = button("Record my voice", begin, "primary");
  const status = outboxStatus(pairing, signal, (latest) => {
    retaking = needsRetake(latest);
    start.textContent = retaking ? "Record again" : "Record my voice";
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
    h("div.actions", start),
    h("h2", "Messages from your clinic"),
    messages,
    h("p.hint", "Bookmark this page, and come back to it in the same browser."),
    button("Not you? Disconnect this phone", () => disconnect(go), "quiet"),
  ];
}

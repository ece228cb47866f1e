// When the clinic wants the next recording.

import { fill, h, notice } from "../../shared/dom.js";
import { birthDay, poll } from "../../shared/time.js";
import { say } from "../../shared/words.js";
import { callsAs } from "../pairing.js";
import { changes, entries } from "../sending/outbox.js";

const KEY = "next-recording";
const EVERY_S = 60;
const ON_ITS_WAY = ["held", "waiting", "sent"];

/**
 * @param {Phone.Pairing} pairing
 * @param {AbortSignal} signal
 */
export function nextRecording(pairing, signal) {
  const view = h("div", { "aria-live": "polite" });
  let latest = 0;

  /** @param {Api.NextRecording} [next] */
  function show(next) {
    const day = next?.due_on && birthDay(next.due_on);
    const text = day ? say(next.is_due ? "schedule.due" : "schedule.next", { day }) : "";
    view.hidden = !text;
    if (text !== view.textContent) fill(view, text && (next?.is_due ? notice("info", text) : h("p", text)));
  }

  async function refresh() {
    const mine = ++latest;
    const own = (await entries()).filter((entry) => entry.pairing.id === pairing.id);
    // The date is about to move, and the patient must not be asked for what they have just recorded.
    if (own.some(({ state }) => ON_ITS_WAY.includes(state))) {
      localStorage.removeItem(KEY);
      return show();
    }
    const kept = JSON.parse(localStorage.getItem(KEY) ?? "null");
    show(kept?.pairingId === pairing.id ? kept : undefined);
    const reply = await callsAs(pairing)("GET", "/v1/me/schedule").catch(() => null);
    if (mine !== latest || reply?.body.is_due === undefined) return;
    localStorage.setItem(KEY, JSON.stringify({ ...reply.body, pairingId: pairing.id }));
    show(reply.body);
  }

  refresh();
  changes.addEventListener("change", refresh, { signal });
  poll(EVERY_S, signal, refresh);
  return view;
}

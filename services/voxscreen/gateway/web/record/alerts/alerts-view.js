// Offers alerts, and a place on the home screen.

import { button, fill, h, notice } from "../../shared/dom.js";
import { poll } from "../../shared/time.js";
import { say } from "../../shared/words.js";
import { canAlert, subscriptionOf } from "./subscription.js";

const RETRY_S = 30;
/** @type {(Event & {prompt?: () => Promise<unknown>}) | undefined} */
let installable;
const install = button(say("alerts.install"), () => {
  // It works once. The browser makes a new offer if this one is turned down.
  install.hidden = true;
  installable?.prompt?.();
});
install.hidden = true;
window.addEventListener("beforeinstallprompt", (event) => {
  event.preventDefault();
  [installable, install.hidden] = [event, false];
});

// Only iOS has both. There, a page that is not on the home screen is given no Push API.
const mustBeInstalled = () =>
  "standalone" in navigator && !navigator.standalone && navigator.maxTouchPoints > 0;

/**
 * @param {Phone.Pairing} pairing
 * @param {AbortSignal} signal
 */
export function alertsView(pairing, signal) {
  const [view, heading] = [h("section.stack"), h("h2", say("alerts.title"))];
  if (!canAlert())
    return [mustBeInstalled() && fill(view, heading, h("p", say("alerts.install_first"))), install];
  const [state, failure] = [h("p", { role: "status" }), h("div", { role: "alert" })];
  const toggle = button("", change);
  /** @type {Awaited<ReturnType<typeof subscriptionOf>> | undefined} */
  let subscription;
  let on = false;

  function show() {
    const blocked = Notification.permission === "denied";
    state.textContent = say(blocked ? "alerts.blocked" : on ? "alerts.on" : "alerts.offer");
    toggle.textContent = say(on ? "alerts.turn_off" : "alerts.turn_on");
    toggle.hidden = blocked;
  }

  async function change() {
    if (toggle.hasAttribute("aria-disabled")) return;
    toggle.setAttribute("aria-disabled", "true");
    fill(failure);
    try {
      await (on ? subscription?.turnOff() : subscription?.turnOn());
      on = !on;
    } catch {
      if (Notification.permission !== "denied") fill(failure, notice("warning", say("alerts.failed")));
    }
    toggle.removeAttribute("aria-disabled");
    show();
  }

  async function begin() {
    if (view.hasChildNodes()) return;
    try {
      subscription = await subscriptionOf(pairing);
      on = await subscription.renew();
    } catch {
      // Until the server answers, nothing is known and so nothing is said.
      return;
    }
    show();
    fill(view, heading, state, failure, toggle);
  }

  begin();
  poll(RETRY_S, signal, begin);
  return [view, install];
}

// Tells a clinician, above every view, that waiting for mail would mean missing news.

import { fill, h, notice } from "../../shared/dom.js";

const WATCH = "Check your worklist and inbox often, also for urgent results, and tell your admin.";
/** @type {Record<Api.Inbox["mail"], [headline: string, advice: string] | null>} */
const WARNINGS = {
  notifier_stopped: [
    "Notifications have stopped.",
    "No news is reaching your mail or your inbox. Check your worklist often, and tell your admin.",
  ],
  no_server: ["No mail reaches you: this clinic has no mail server.", WATCH],
  trapped: ["No mail reaches you: it is kept in a test mailbox on the server.", WATCH],
  failing: ["Your mail is not getting out.", WATCH],
  delayed: ["Your mail is late.", WATCH],
  undelivered: ["Some mail to you could not be delivered.", WATCH],
  working: null,
};

export const mailNotice = h("div.mail-notice", { role: "status" });
let shown = "working";

/**
 * Only a change is drawn, or a screen reader would read it out at every poll.
 * @param {Api.Inbox["mail"]} state
 */
export function showMailState(state) {
  if (state === shown) return;
  shown = state;
  const warning = WARNINGS[state];
  fill(mailNotice, warning && notice("warning", h("strong", warning[0]), " ", warning[1]));
}

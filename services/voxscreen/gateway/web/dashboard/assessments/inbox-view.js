// Notifications, which reach the clinician here whether or not mail is set up.

import { HEADLINES } from "../../rules.js";
import { h, named } from "../../shared/dom.js";
import { momentOf } from "../../shared/time.js";
import { listing } from "../listing.js";
import { action, badge, empty, pageHead, table } from "../parts.js";
import { api } from "../session.js";
import { flags, OUTCOMES } from "../standing.js";

/** @param {Api.Notification} notification */
const row = (notification) => [
  h("a.row-link", { href: `#/assessments/${notification.assessment_id}` }, named(notification.patient_name)),
  h(
    "span.badges",
    !notification.read && badge("info", "Unread"),
    notification.dealt_with && badge("plain", "Reviewed"),
    HEADLINES[notification.kind].replace("{outcome}", notification.outcome ?? ""),
  ),
  h(
    "span.badges",
    notification.outcome && badge(...OUTCOMES[notification.outcome]),
    notification.probability_text && h("span.figure", notification.probability_text),
    flags(notification),
  ),
  momentOf(notification.created_at),
];

/** @param {Dashboard.Page} page */
export async function inboxView({ signal, countUnread }) {
  let newestSeen = 0;
  const list = listing({
    route: "/v1/notifications",
    signal,
    render(items) {
      newestSeen = Math.max(newestSeen, ...items.map(({ id }) => id));
      return items.length
        ? table(["Patient", "News", "At that time", "When"], items.map(row))
        : empty("No news yet.");
    },
  });

  async function markRead() {
    await api.post("/v1/notifications/read", { json: { up_to: newestSeen } });
    await Promise.all([list.restart(), countUnread()]);
  }

  await list.ready;
  return [
    pageHead("Inbox", "Newest first.", action("Mark all as read", markRead)),
    h("div.card", list.element),
  ];
}

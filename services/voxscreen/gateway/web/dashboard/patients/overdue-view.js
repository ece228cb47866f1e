// The clinician's patients who have missed a recording.

import { fill, h, named } from "../../shared/dom.js";
import { birthDay, dayOf } from "../../shared/time.js";
import { listing } from "../listing.js";
import { badge, empty, pageHead, table } from "../parts.js";
import { api } from "../session.js";

/** For the navigation, so that it is seen from every page. */
export const overdueCount = h("span.count");

export async function countOverdue() {
  const reply = await api.get("/v1/overdue/count").catch(() => null);
  if (reply) fill(overdueCount, reply.count > 0 && ` ${reply.count}${reply.more ? "+" : ""}`);
}

/** @param {number} count */
export const days = (count) => (count === 1 ? "1 day" : `${count} days`);

/** @param {Api.Schedule} schedule */
export const rhythm = ({ every_days }) => (every_days === 1 ? "Every day" : `Every ${days(every_days)}`);

/** @param {Api.Schedule} schedule */
export const lastRecording = ({ last_recorded_at }) => (last_recorded_at ? dayOf(last_recorded_at) : "None");

/** @param {Api.OverduePatient} late */
const row = (late) => [
  h("a.row-link", { href: `#/patients/${late.patient_id}` }, named(late.patient_name)),
  [
    days(late.days_overdue),
    !late.has_device && [
      " ",
      badge("warning", late.consent_withdrawn ? "Consent withdrawn" : "No device paired"),
    ],
  ],
  late.due_on && birthDay(late.due_on),
  rhythm(late),
  lastRecording(late),
];

/** @param {Dashboard.Page} page */
export async function overdueView({ signal }) {
  const list = listing({
    route: "/v1/overdue",
    signal,
    render: (patients) =>
      patients.length
        ? table(
            ["Patient", "Overdue by", "Was due on", "Schedule", "Last usable recording"],
            patients.map(row),
          )
        : empty("Nobody is overdue. A schedule is set on the patient’s own page."),
  });
  await list.ready;
  return [
    pageHead("Overdue", "Patients whose day has passed with no usable recording, the longest overdue first."),
    h("div.card", list.element),
  ];
}

// How an assessment's state is put into words and colours, the same in every view.

import { CHANNELS } from "../rules.js";
import { h } from "../shared/dom.js";
import { momentOf } from "../shared/time.js";
import { badge, table } from "./parts.js";

/** @type {Record<Api.Report["outcome"], [tone: string, label: string]>} */
export const OUTCOMES = {
  pathological: ["danger", "Pathological"],
  borderline: ["warning", "Borderline"],
  healthy: ["good", "Healthy"],
  retake: ["plain", "Retake"],
};

/** @typedef {Api.Assessment | Api.WorklistEntry} Standing */

/**
 * @param {Standing} standing
 * @returns {[tone: string, label: string]}
 */
export function outcomeOf({ status, outcome, probability }) {
  if (outcome === "borderline" && probability === null) return ["warning", "Not scored"];
  if (outcome) return OUTCOMES[outcome];
  if (status === "decided") return ["plain", "Answers only"];
  return status === "failed" ? ["danger", "Failed"] : ["plain", "Analysing"];
}

/** @param {Partial<Omit<Api.WorklistEntry, "id">>} standing */
export const flags = (standing) => [
  standing.priority === "urgent" && badge("urgent", "Urgent: trouble breathing"),
  standing.priority === "raised" &&
    (standing.warning_sign || !standing.worsening) &&
    badge("warning", standing.warning_sign ? "Warning sign" : "Raised priority"),
  standing.worsening && badge("danger", standing.worsening === "measured" ? "Worsened" : "May have worsened"),
  standing.repeated_retakes && badge("warning", "Repeated retakes"),
  standing.has_failure && standing.outcome && badge("danger", "A recording failed"),
  standing.escalated && badge("danger", "Review overdue"),
];

/** @param {{recorded_at: string, date_uncertain: boolean}} dated */
export const recordedText = ({ recorded_at: moment, date_uncertain: uncertain }) =>
  uncertain ? `Date uncertain, received ${momentOf(moment)}` : momentOf(moment);

/** @param {Standing} standing */
function reviewText({ reviewed, verdict }) {
  if (reviewed) return h("span.muted", `Reviewed: ${verdict}`);
  return h("strong", verdict ? "Changed since review" : "To review");
}

/** @type {(entry: Standing, content: Ui.Child) => Node} */
const link = (entry, content) => h("a.row-link", { href: `#/assessments/${entry.id}` }, content);

/** @param {Standing} entry */
const cells = (entry) => [
  h(
    "span.badges",
    badge(...outcomeOf(entry)),
    entry.probability_text && h("span.figure", entry.probability_text),
  ),
  flags(entry).some(Boolean) && h("span.badges", flags(entry)),
  entry.channels.map((channel) => CHANNELS[channel]).join(" + "),
];

/**
 * `who(entry)` gives the first column's link and its detail; without it the rows are one patient's.
 * @param {Api.WorklistEntry[]} entries
 * @param {(entry: Api.WorklistEntry) => Ui.Child[]} [who]
 */
export function assessmentTable(entries, who) {
  const columns = ["Screening", "Flags", "Channels"];
  if (!who) {
    const rows = entries.map((entry) => [
      link(entry, recordedText(entry)),
      ...cells(entry),
      reviewText(entry),
    ]);
    return table(["Recorded", ...columns, "Review"], rows);
  }
  const rows = entries.map((entry) => {
    const [name, detail] = who(entry);
    return [[link(entry, name), detail], ...cells(entry), recordedText(entry), reviewText(entry)];
  });
  return table(["Patient", ...columns, "Recorded", "Review"], rows);
}

// How one model is doing on the clinician's own patients. The server decides which figures can be given.

import { fill, h, notice } from "../../shared/dom.js";
import { select } from "../../shared/forms.js";
import { dayOf } from "../../shared/time.js";
import { badge, card, empty, pageHead, showFailure, table } from "../parts.js";
import { api } from "../session.js";
import { OUTCOMES } from "../standing.js";
import { driftAlert, driftCard } from "./drift-card.js";

/** @param {number} share */
const percent = (share) => {
  const rounded = Math.round(100 * share);
  // A rare miss must not read as none.
  return `${rounded % 100 === 0 && share % 1 ? (100 * share).toFixed(1) : rounded}%`;
};

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 60) return "under a minute";
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600
    ? `${(seconds / 3600).toFixed(1)} hours`
    : `${(seconds / 86_400).toFixed(1)} days`;
}

/** @param {Api.Estimate} estimate */
const from = ({ patients }) => (patients ? `, from ${patients} patient${patients > 1 ? "s" : ""}` : "");
const tooFew = () => h("span.muted", "Too few to say");

/**
 * @param {string} label
 * @param {Api.Estimate} estimate
 */
function shareRow(label, estimate) {
  const { value, low, high, count, total } = estimate;
  return [
    label,
    value === null ? tooFew() : h("strong", percent(value)),
    low !== null && high !== null && `${percent(low)} to ${percent(high)}`,
    `${count} of ${total}${from(estimate)}`,
  ];
}

/** @param {[label: string, estimate: Api.Estimate][]} rows */
const shares = (rows) =>
  table(
    ["Figure", "Share", "95% interval", "Assessments"],
    rows.map((row) => shareRow(...row)),
  );

/**
 * @param {string} title
 * @param {Api.Agreement} agreement
 * @param {string} caution
 */
const agreementCard = (title, { agreed, missed, false_alarms: falseAlarms, tallies }, caution) =>
  card(
    title,
    shares([
      ["Agreed, leaving out borderline", agreed],
      ["Pathological called healthy", missed],
      ["Healthy called pathological", falseAlarms],
    ]),
    table(
      ["Screening", "Found healthy", "Found pathological"],
      tallies.map((row) => [badge(...OUTCOMES[row.outcome]), String(row.healthy), String(row.pathological)]),
    ),
    h("p.hint", caution),
  );

/** @param {Api.Performance} record */
function waitCard(record) {
  /** @type {(label: string, estimate: Api.Estimate) => Ui.Child[]} */
  const row = (label, estimate) => {
    const { value, low, high, count, total, patients } = estimate;
    const unknown = patients < record.fewest_patients ? tooFew() : "Most are still waiting";
    return [
      label,
      value === null ? unknown : h("strong", duration(value)),
      low !== null && (high === null ? `${duration(low)} or more` : `${duration(low)} to ${duration(high)}`),
      `${count} of ${total}${from(estimate)}`,
    ];
  };
  return card(
    "Time to review",
    table(
      ["Screening", "Median", "95% interval", "Reviewed"],
      [row("Pathological or borderline", record.flagged_wait_s), row("Healthy", record.healthy_wait_s)],
    ),
    h("p.hint", "From arrival to anybody’s first review. What is still waiting counts too."),
  );
}

/** @param {Api.Performance} record */
function figures(record) {
  if (!record.since) return h("div.card", empty("This model has scored no adult among your patients yet."));
  const which = `${record.assessments} assessment${record.assessments > 1 ? "s" : ""}`;
  return [
    driftAlert(record.drift),
    h(
      "p",
      `From ${which} by this model since ${dayOf(record.since)}: your patients’ latest, up to ${record.most_counted}, `,
      "without minors and what has no score. ",
      h(
        "strong",
        `A figure from fewer than ${record.fewest_patients} patients means little, and is not given.`,
      ),
    ),
    h(
      "div.halves",
      agreementCard(
        "Against confirmed diagnoses",
        record.confirmed,
        `The latest findings, up to ${record.most_counted}, that an examination confirmed. Flagged voices are ` +
          "examined more often, which hides misses and exaggerates false alarms.",
      ),
      agreementCard(
        "Against the care team’s verdicts",
        record.verdicts,
        "A verdict is given with the score in sight, so this flatters the model. " +
          "Requests for a retake, and reviews of an earlier revision, are left out.",
      ),
      card(
        "Borderline and retake",
        shares([
          ["Borderline", record.borderline],
          ["Needed any retake", record.retried],
          ["Ended as a retake", record.retake],
        ]),
      ),
      waitCard(record),
    ),
    driftCard(record),
  ];
}

/** @param {Api.UsedModel} model */
const labelOf = ({ version, running, last_used_at: usedAt }) =>
  `${version} (${running || !usedAt ? "running now" : `last used ${dayOf(usedAt)}`})`;

export async function modelView() {
  const first = await api.get("/v1/performance");
  const content = h("div.stack", figures(first));
  let shown = first.model_version ?? "";

  /** @param {Ui.FieldEvent} event */
  async function onchange({ target }) {
    const version = target.value;
    try {
      const record = await api.get("/v1/performance", { query: { model_version: version } });
      if (target.value !== version) return;
      shown = version;
      fill(content, figures(record));
    } catch (problem) {
      // One model's figures must never stand under another's name.
      if (target.value === version) target.value = shown;
      showFailure(problem);
    }
  }

  /** @type {Ui.Choice[]} */
  const models = first.models.map((model) => [model.version, labelOf(model)]);
  return [
    pageHead(
      "How the model is doing",
      "On the patients whose care team you are in. Models are never mixed.",
      models.length > 0 && select("Model", "model_version", models, { value: shown, onchange }),
    ),
    !first.models.some(({ running }) => running) &&
      notice("warning", "No model is running, so new recordings wait. Tell your admin."),
    content,
  ];
}

// The model's decision, what it rests on, and how often it is wrong.

import { CHANNELS } from "../../rules.js";
import { h, notice } from "../../shared/dom.js";
import { card, table } from "../parts.js";
import { outcomeOf, probabilityText } from "../standing.js";

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * A threshold of 0, or above 1, means that the evidence is too weak for that outcome ever to be given.
 * @param {number} probability
 * @param {Api.Thresholds} thresholds
 */
function gauge(probability, { healthy_below: healthy, pathological_from: pathological }) {
  const track = h("div.track", h("span.marker"));
  track.style.setProperty("--at", percent(probability));
  track.style.setProperty("--healthy", percent(healthy));
  track.style.setProperty("--pathological", percent(pathological));
  const low = healthy > 0 ? `Healthy below ${healthy.toFixed(2)}` : "Too little evidence ever to say healthy";
  const high =
    pathological <= 1
      ? `Pathological from ${pathological.toFixed(2)}`
      : "Too little evidence ever to say pathological";
  return h("div", track, h("p.hint.ends", h("span", low), h("span", high)));
}

/**
 * @param {Api.Scores} scores
 * @param {number} probability
 */
export function scoreTable(scores, probability) {
  /** @type {Ui.Child[][]} */
  const rows = [];
  for (const channel of /** @type {(keyof Api.Scores)[]} */ (Object.keys(scores))) {
    const score = scores[channel];
    if (!score) continue;
    const published = [score.glcm_probability, score.csd_probability].map(
      (value) => typeof value === "number" && probabilityText(value),
    );
    rows.push([
      CHANNELS[channel],
      probabilityText(score.probability),
      `${Math.round(100 * score.weight)}%`,
      ...published,
    ]);
  }
  if (rows.length > 1)
    rows.push([h("strong", "Fused"), h("strong", probabilityText(probability)), "", "", ""]);
  return table(["Channel", "Probability", "Weight", "Co-occurrence method", "CSD method"], rows);
}

/** @param {Api.Report} report */
export const qualityProblems = ({ problems }) =>
  problems.length > 0 &&
  notice(
    "warning",
    h("h3", "Quality problems, as put to the patient"),
    h(
      "ul",
      problems.map(({ channel, message }) => h("li", `${CHANNELS[channel]}: ${message}`)),
    ),
  );

/** @param {Api.Report} report */
export const subtypeNote = ({ subtype }) => subtype && h("p", subtype.message);

/** @param {Api.Assessment} assessment */
function unscored({ status, report }) {
  if (report) return "No channel passed the quality check, so there is no score. Listen before you decide.";
  if (status === "pending") return "The recording is being analysed. The result will appear here.";
  return "No recording could be analysed. Listen to it if you can, and ask for a retake or see the patient.";
}

/** @param {Api.Assessment} assessment */
export function resultCard(assessment) {
  const { report, revision, thresholds } = assessment;
  const [tone, label] = outcomeOf(assessment);
  const probability = report?.probability ?? null;
  const scored = probability !== null;
  return card(
    "Screening result",
    h(
      "div.result",
      { class: tone },
      h("p.outcome", label),
      scored && h("p", h("strong", probabilityText(probability)), " probability of pathology"),
    ),
    !scored && h("p", unscored(assessment)),
    scored && thresholds && gauge(probability, thresholds),
    report && [subtypeNote(report), qualityProblems(report)],
    report && scored && scoreTable(report.scores, probability),
    scored && h("p.error-rates", assessment.error_rates),
    report &&
      h(
        "p.hint",
        scored && "The probability is from the audio alone, as if half of all voices were pathological. ",
        `Revision ${revision}, by model ${report.model_version}.`,
      ),
  );
}

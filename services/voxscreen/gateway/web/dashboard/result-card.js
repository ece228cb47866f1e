// The model's decision, what it rests on, and how often it is wrong.

import { h, notice } from "../shared/dom.js";
import { card, table } from "./parts.js";
import { CHANNELS, outcomeOf, probabilityText } from "./standing.js";

const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** The model's facts give the voice's thresholds. A fused or EGG decision has its own, so it gets no zones. */
function gauge(probability, thresholds) {
  const marker = h("span.marker");
  const track = h("div.track", { class: thresholds && "zoned" }, marker);
  track.style.setProperty("--at", percent(probability));
  if (thresholds) {
    track.style.setProperty("--healthy", percent(Math.min(thresholds.healthy_below, 1)));
    track.style.setProperty("--pathological", percent(Math.min(thresholds.pathological_from, 1)));
  }
  const ends = thresholds
    ? [
        `Healthy below ${thresholds.healthy_below.toFixed(2)}`,
        `Pathological from ${thresholds.pathological_from.toFixed(2)}`,
      ]
    : ["0", "1"];
  return h(
    "div.gauge",
    track,
    h(
      "p.hint.ends",
      ends.map((end) => h("span", end)),
    ),
  );
}

export function scoreTable({ scores, probability }) {
  const rows = Object.entries(scores)
    .filter(([, score]) => score)
    .map(([channel, score]) => [
      CHANNELS[channel],
      probabilityText(score.probability),
      `${Math.round(100 * score.weight)}%`,
      probabilityText(score.glcm_probability),
      probabilityText(score.csd_probability),
    ]);
  if (rows.length > 1)
    rows.push([h("strong", "Fused"), h("strong", probabilityText(probability)), "", "", ""]);
  return table(["Channel", "Probability", "Weight", "Co-occurrence method", "CSD method"], rows);
}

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

export const subtypeNote = ({ subtype }) => subtype && h("p", subtype.message);

function unscored({ status, report }) {
  if (report) return "No channel passed the quality check, so there is no score. Listen before you decide.";
  if (status === "pending") return "The recording is being analysed. The result will appear here.";
  return "No recording could be analysed. Listen to it if you can, and ask for a retake or see the patient.";
}

export function resultCard(assessment, model) {
  const { report, revision } = assessment;
  const [tone, label] = outcomeOf(assessment);
  const scored = report && report.probability !== null;
  return card(
    "Screening result",
    h(
      "div.result",
      { class: tone },
      h("p.outcome", label),
      scored && h("p", h("strong", probabilityText(report.probability)), " probability of pathology"),
    ),
    scored ? gauge(report.probability, !report.scores.egg && model) : h("p", unscored(assessment)),
    report && [subtypeNote(report), qualityProblems(report)],
    scored && scoreTable(report),
    scored && model && h("p.error-rates", model.error_rates),
    report &&
      h(
        "p.hint",
        scored && "The probability is from the audio alone, as if half of all voices were pathological. ",
        `Revision ${revision}, by model ${report.model_version}.`,
      ),
  );
}

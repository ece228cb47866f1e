// The model's decision, what it rests on, and how often it is wrong.

import { h, notice } from "../shared/dom.js";
import { card, table } from "./parts.js";
import { CHANNELS, outcomeOf, probabilityText } from "./standing.js";

const percent = (share) => `${(100 * share).toFixed(1)}%`;

const thresholdsFor = ({ voice, egg }, model) =>
  voice && egg ? model.fused_thresholds : egg ? model.egg_thresholds : model;

/** A threshold of 0, or above 1, means that the evidence is too weak for that outcome ever to be given. */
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
  const thresholds = scored && thresholdsFor(report.scores, model);
  return card(
    "Screening result",
    h(
      "div.result",
      { class: tone },
      h("p.outcome", label),
      scored && h("p", h("strong", probabilityText(report.probability)), " probability of pathology"),
    ),
    !scored && h("p", unscored(assessment)),
    thresholds && gauge(report.probability, thresholds),
    report && [subtypeNote(report), qualityProblems(report)],
    scored && scoreTable(report),
    scored && h("p.error-rates", model.error_rates),
    report &&
      h(
        "p.hint",
        scored && "The probability is from the audio alone, as if half of all voices were pathological. ",
        `Revision ${revision}, by model ${report.model_version}.`,
      ),
  );
}

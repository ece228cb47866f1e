// The model's decision, what it rests on, and how often it is wrong.

import { ADULT_YEARS, CHANNELS } from "../../rules.js";
import { h, notice } from "../../shared/dom.js";
import { card, table } from "../parts.js";
import { outcomeOf } from "../standing.js";
import { profileChart } from "./profile-chart.js";

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * @param {number} probability
 * @param {Api.Thresholds} thresholds
 * @param {Api.Summary} summary
 */
function gauge(probability, { healthy_below: healthy, pathological_from: pathological }, summary) {
  const track = h("div.track", h("span.marker"));
  track.style.setProperty("--at", percent(probability));
  track.style.setProperty("--healthy", percent(healthy));
  track.style.setProperty("--pathological", percent(pathological));
  return h(
    "div",
    track,
    h(
      "p.hint.ends",
      summary.thresholds.map((text) => h("span", text)),
    ),
  );
}

/** @param {Parameters<typeof table>} content */
function figures(...content) {
  const element = table(...content);
  element.classList.add("figures");
  return element;
}

/** @param {Api.Summary} summary */
export function scoreTable({ scores, probability }) {
  /** @type {Ui.Child[][]} */
  const rows = scores.map((score) => [score.label, score.probability, score.weight]);
  if (rows.length > 1) rows.push([h("strong", "Fused"), h("strong", probability), ""]);
  return rows.length > 0 && figures(["Channel", "Probability", "Weight"], rows);
}

/** @param {Api.Summary} summary */
const ratings = ({ cape_v: scales }) =>
  scales.length > 0 &&
  figures(
    ["Estimated CAPE\u2011V", "Of 100", "90% interval"],
    scales.map(({ label, estimate, interval }) => [label, h("strong", estimate), interval]),
  );

/**
 * @param {string} title
 * @param {...Ui.Child} content
 */
const folded = (title, ...content) => h("details", h("summary", title), h("div.stack", content));

/** @param {Api.Summary} summary */
function publishedMethods({ scores, published_methods: accuracy }) {
  const rows = scores
    .filter((score) => score.glcm_probability)
    .map((score) => [score.label, score.glcm_probability, score.csd_probability]);
  return (
    rows.length > 0 &&
    folded(
      "Two published methods’ scores",
      h("p", accuracy),
      table(["Channel", "Co-occurrence", "CSD"], rows),
    )
  );
}

/** @param {Api.Report} report */
export const qualityProblems = ({ problems }) =>
  problems.length > 0 &&
  notice(
    "warning",
    h("h3", "What the quality check found"),
    h(
      "ul",
      problems.map(({ channel, message }) => h("li", `${CHANNELS[channel]}: ${message}`)),
    ),
  );

/**
 * It tells only those two apart, and would call a carcinoma one of them. So it waits to be asked.
 * @param {Api.Report} report
 */
const subtypeQuestion = ({ subtype }) =>
  subtype && folded("For a known benign lesion: edema or nodules?", h("p", subtype.message));

/** @param {Api.Assessment} assessment */
function unscored({ status, report }) {
  if (report?.outcome === "borderline") return "The recording is usable and was measured, but not scored.";
  if (report) return "No channel passed the quality check, so there is no score. Listen before you decide.";
  if (status === "decided") return "The patient answered the questions, and has sent no recording.";
  if (status === "pending") return "The recording is being analysed. The result will appear here.";
  return "No recording could be analysed. Listen to it if you can, and ask for a retake or see the patient.";
}

/** @param {Api.Assessment} assessment */
export function resultCard(assessment) {
  const { report, revision, thresholds, summary } = assessment;
  const [tone, label] = outcomeOf(assessment);
  const probability = report?.probability ?? null;
  const scored = probability !== null;
  // The thresholds and the error rates are adults', and a marker in the red would contradict the outcome.
  const adult = assessment.age_years >= ADULT_YEARS;
  const [profile, capeV] = [profileChart(assessment.profile), summary && ratings(summary)];
  return card(
    "Screening result",
    h(
      "div.result",
      { class: tone },
      h("p.outcome", label),
      scored && h("p", h("strong", summary?.probability), " probability of pathology"),
    ),
    !scored && h("p", unscored(assessment)),
    scored && !adult && h("p", "A minor’s voice gets no definite outcome, whatever its score."),
    scored && adult && thresholds && summary && gauge(probability, thresholds, summary),
    (profile || capeV) && h("div.side-by-side", profile, capeV),
    summary?.explanation && h("p", summary.explanation),
    report && qualityProblems(report),
    summary && scoreTable(summary),
    adult && summary?.error_rates && h("p.error-rates", summary.error_rates),
    report && subtypeQuestion(report),
    summary && publishedMethods(summary),
    report &&
      h(
        "p.hint",
        scored && "The probability is from the audio alone, as if half of all voices were pathological. ",
        `Revision ${revision}, by model ${report.model_version}.`,
      ),
  );
}

// A patient's results over time, with reviews marked.

import { h, notice, svg } from "../../shared/dom.js";
import { dayOf, momentOf } from "../../shared/time.js";
import { chart, legend, line, rangeOf } from "../chart.js";
import { card, empty } from "../parts.js";
import { OUTCOMES } from "../standing.js";

const MEASURES = /** @type {const} */ (["probability", "cpps_db", "f0_hz"]);
const DAY_MS = 86_400_000;
// The least height of each axis, so that ordinary variation does not look like a cliff.
const LEAST_RANGE = { cpps_db: 8, f0_hz: 60 };
const shortDays = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });

/**
 * @param {string} name
 * @param {Api.ModelDescription | undefined} model
 */
function describe(name, model) {
  if (name === "probability") return { label: "Probability of pathology", unit: "" };
  return (
    model?.measures.find((measure) => measure.channel === "voice" && measure.name === name) ?? {
      label: name,
      unit: "",
    }
  );
}

/**
 * @param {Dashboard.Pair} range
 * @param {number} count
 */
function dayTicks([first, last], count) {
  const stepDays = Math.ceil((last - first) / DAY_MS / count);
  const ticks = [];
  for (
    const day = new Date(first + DAY_MS);
    day.setHours(0, 0, 0, 0) <= last;
    day.setDate(day.getDate() + stepDays)
  ) {
    ticks.push(day.getTime());
  }
  return ticks;
}

/**
 * @param {Api.TrendPoint} point
 * @param {Dashboard.Pair} place
 * @param {string} text
 * @param {boolean} withSpeech
 */
function marker(point, [x, y], text, withSpeech) {
  const shape = point.verdict
    ? svg("path.point", { class: OUTCOMES[point.verdict][0], d: `M${x} ${y - 7}l7 7l-7 7l-7 -7z` })
    : svg("circle.point.unreviewed", { cx: x, cy: y, r: 4 });
  const review = point.verdict ? `reviewed as ${point.verdict}` : "not reviewed";
  const label = `${momentOf(point.recorded_at)}: ${text}${withSpeech ? ", with speech" : ""}, ${review}`;
  return svg(
    "a",
    { href: `#/assessments/${point.id}`, "aria-label": label },
    svg("title", label),
    withSpeech && svg("circle.line.with-speech", { cx: x, cy: y, r: 9 }),
    shape,
  );
}

/**
 * @param {typeof MEASURES[number]} name
 * @param {Api.Trend} trend
 * @param {Api.ModelDescription | undefined} model
 * @param {Dashboard.Pair} range
 */
function trendChart(name, trend, model, range) {
  const { label, unit } = describe(name, model);
  const points = trend.points.flatMap((point) =>
    point[name] === null ? [] : [{ ...point, value: point[name] }],
  );
  if (!points.length) return null;
  const baseline = trend.comparisons.find(({ measure }) => measure === name)?.baseline;
  const values = [...points.map(({ value }) => value), baseline ?? points[0].value];
  /** @type {(point: typeof points[number], x: Dashboard.Scale, y: Dashboard.Scale) => Dashboard.Pair} */
  const place = (point, x, y) => [x(Date.parse(point.recorded_at)), y(point.value)];
  const isProbability = name === "probability";
  // Speech moves the probability with no change in the voice, so only like is joined to like.
  const series = isProbability
    ? [false, true].map((withSpeech) => points.filter((point) => point.speech_scored === withSpeech))
    : [points];
  return chart({
    title: unit ? `${label}, ${unit}` : label,
    linked: true,
    x: { range, ticks: dayTicks, label: range[1] - range[0] > 300 * DAY_MS ? dayOf : shortDays.format },
    y: { range: isProbability ? [0, 1] : rangeOf(values, LEAST_RANGE[name]) },
    marks: (x, y) => [
      baseline !== undefined &&
        line(
          "baseline",
          range.map((end) => [x(end), y(baseline)]),
        ),
      series.map((alike) =>
        line(
          "own",
          alike.map((point) => place(point, x, y)),
        ),
      ),
      points.map((point) => {
        const text = isProbability ? String(point.probability_text) : `${point.value.toFixed(1)} ${unit}`;
        return marker(point, place(point, x, y), text, isProbability && point.speech_scored);
      }),
    ],
  });
}

/**
 * @param {Api.Trend} trend
 * @param {Api.ModelDescription | undefined} model
 */
export function worseningNotice(trend, model) {
  /** @param {Api.Comparison} comparison */
  const change = ({ measure, texts }) => {
    const { label, unit } = describe(measure, model);
    const [from, to, usual] = [texts.baseline, texts.latest, texts.ordinary_variation].map((text) =>
      `${text} ${unit}`.trim(),
    );
    return h("li", `${label} went from ${from} to ${to}; ordinary variation is up to ${usual}.`);
  };
  return (
    trend.worsened &&
    notice(
      "danger",
      h("h2", "This voice has worsened against the patient’s own baseline"),
      h("ul", trend.comparisons.filter(({ worsened }) => worsened).map(change)),
    )
  );
}

/**
 * @param {Api.Trend} trend
 * @param {Api.ModelDescription | undefined} model
 */
export function trendCard({ points, ...rest }, model) {
  const trend = { ...rest, points: points.filter((point) => !point.date_uncertain) };
  const undated = points.length - trend.points.length;
  const leftOut = undated > 0 && h("p.hint", `Left out for an uncertain date: ${undated}.`);
  const scored = trend.points.filter((point) => point.probability !== null);
  if (!scored.length) return card("Trends", empty("Trends begin with the first scored recording."), leftOut);
  const [first, last] = [scored[0], ...scored.slice(-1)].map((point) => Date.parse(point.recorded_at));
  const margin = Math.max((last - first) * 0.04, DAY_MS);
  const severalModels = new Set(scored.map((point) => point.model_version)).size > 1;
  const withSpeech = scored.some((point) => point.speech_scored);
  return card(
    "Trends",
    MEASURES.map((name) => trendChart(name, trend, model, [first - margin, last + margin])),
    h(
      "div.points",
      legend([
        ["unreviewed", "Not reviewed"],
        ["good", "Reviewed: healthy"],
        ["danger", "Reviewed: pathological"],
        ["plain", "Reviewed: retake"],
        withSpeech && ["with-speech", "With speech"],
        trend.comparisons.length > 0 && ["baseline", "Baseline: the median of the first recordings"],
      ]),
    ),
    leftOut,
    withSpeech &&
      scored.some((point) => !point.speech_scored) &&
      h("p.hint", "Probabilities with speech are compared only with each other, and so are those without."),
    severalModels &&
      h("p.hint", "More than one model made these probabilities, so a step may not be the patient’s."),
  );
}

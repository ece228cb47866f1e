// One measure over time. Only like is joined to like.

import { TREND_WORDS } from "../../rules.js";
import { svg } from "../../shared/dom.js";
import { dayOf, momentOf } from "../../shared/time.js";
import { chart, line, rangeOf } from "../chart.js";
import { OUTCOMES } from "../standing.js";
import { recordedWith } from "./judgement.js";
import { milestoneText, noonOf } from "./milestones-card.js";

export const DAY_MS = 86_400_000;
// With more points than this, full-sized markers would hide the line.
const CROWD = 60;
const shortDays = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });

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
 * @param {number} size
 * @param {string | null} leftOut
 */
function marker(point, [x, y], text, size, leftOut) {
  const [far, wide] = [1.75 * size, 2 * size];
  let shape = svg("circle.point.unreviewed", { cx: x, cy: y, r: size });
  let state = point.verdict ? `reviewed as ${point.verdict}` : "not reviewed";
  if (leftOut) {
    shape = svg("path.line.left-out", {
      d: `M${x - size} ${y - size}l${wide} ${wide}m0 ${-wide}l${-wide} ${wide}`,
    });
    state += `, not compared: ${leftOut}`;
  } else if (point.verdict) {
    const d = `M${x} ${y - far}l${far} ${far}l${-far} ${far}l${-far} ${-far}z`;
    shape = svg("path.point", { class: OUTCOMES[point.verdict][0], d });
  }
  const label = `${momentOf(point.recorded_at)}: ${text}, ${state}`;
  return svg("a", { href: `#/assessments/${point.id}`, "aria-label": label }, svg("title", label), shape);
}

/**
 * @param {Api.TrendMeasure} measure
 * @param {Api.Trend} trend
 * @param {Dashboard.Pair} range
 */
export function trendChart({ name, label, unit, basis, least_range: least, highest }, trend, range) {
  const points = trend.points.filter((point) => name in point.values);
  if (!points.length) return null;
  /** @param {Api.TrendPoint} point */
  function whyLeftOut({ left_out: why, unreliable }) {
    if (why && basis !== "findings") return TREND_WORDS.LEFT_OUT[why];
    return unreliable.includes(name) ? "this signal makes it unreliable" : null;
  }
  const counted = points.filter((point) => !whyLeftOut(point));
  const lines = [...new Set(counted.map((point) => point.lines[basis]))];
  const changed = counted.filter(
    (point, index) => index && point.lines[basis] !== counted[index - 1].lines[basis],
  );
  const levels = trend.comparisons.find(({ measure }) => measure === name)?.levels ?? [];
  const baselines = levels.filter(({ against }) => against === "baseline").map(({ baseline }) => baseline);
  const values = [...points.map((point) => point.values[name]), ...baselines];
  const heights = highest ? /** @type {Dashboard.Pair} */ ([0, highest]) : rangeOf(values, least);

  /** @type {(x: Dashboard.Scale, y: Dashboard.Scale) => Ui.Child} */
  function marks(x, y) {
    /** @type {(point: Api.TrendPoint) => Dashboard.Pair} */
    const place = (point) => [x(Date.parse(point.recorded_at)), y(point.values[name])];
    /** @type {(look: string, across: number, text: string, tag?: string) => Node} */
    const upright = (look, across, text, tag) =>
      svg(
        "g",
        svg("title", text),
        line(
          look,
          heights.map((end) => [across, y(end)]),
        ),
        tag && svg("text.tag", { x: across + 3, y: y(heights[1]) + 10 }, tag),
      );
    return [
      trend.milestones.map((milestone, index) => {
        const noon = noonOf(milestone);
        const text = milestoneText(milestone);
        return noon >= range[0] && noon <= range[1] && upright("milestone", x(noon), text, String(index + 1));
      }),
      changed.map((point) =>
        upright("changed", place(point)[0], `Recorded with ${recordedWith(point.changes)}`),
      ),
      baselines.map((level) =>
        line(
          "baseline",
          range.map((end) => [x(end), y(level)]),
        ),
      ),
      lines.map((own) => line("own", counted.filter((point) => point.lines[basis] === own).map(place))),
      points.map((point) =>
        marker(
          point,
          place(point),
          `${point.texts[name]} ${unit}`.trim(),
          points.length > CROWD ? 2 : 4,
          whyLeftOut(point),
        ),
      ),
    ];
  }

  return chart({
    title: unit ? `${label}, ${unit}` : label,
    linked: true,
    x: { range, ticks: dayTicks, label: range[1] - range[0] > 300 * DAY_MS ? dayOf : shortDays.format },
    y: { range: heights },
    marks,
  });
}

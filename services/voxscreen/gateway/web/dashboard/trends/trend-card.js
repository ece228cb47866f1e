// A patient's results over time: the judgement, the charts that the clinician chooses, and the milestones.

import { TREND_WORDS } from "../../rules.js";
import { fill, h } from "../../shared/dom.js";
import { select } from "../../shared/forms.js";
import { dayOf } from "../../shared/time.js";
import { legend } from "../chart.js";
import { cardWith, empty } from "../parts.js";
import { followTrend } from "./following.js";
import { judgement, recordedWith } from "./judgement.js";
import { milestonesCard, noonOf } from "./milestones-card.js";
import { DAY_MS, trendChart } from "./trend-chart.js";

const CHARTED = "charted";
const MOST_CHANGES_NAMED = 5;
/** @type {Ui.Choice[]} */
const PERIODS = [
  ["Infinity", "Everything"],
  ["365", "The latest year"],
  ["90", "The latest three months"],
];

/** The names of the measures that the clinician has chosen. */
export const charted = () =>
  (localStorage.getItem(CHARTED) ?? TREND_WORDS.CHARTED.join()).split(",").filter(Boolean);

/**
 * @param {Api.TrendMeasure[]} measures
 * @param {() => unknown} changed
 */
function checkboxes(measures, changed) {
  /** @param {Api.TrendMeasure} measure */
  function checkbox({ name, label }) {
    function onchange() {
      const others = charted().filter((each) => each !== name);
      localStorage.setItem(CHARTED, (box.checked ? [...others, name] : others).join());
      changed();
    }
    const box = h("input", { type: "checkbox", checked: charted().includes(name), onchange });
    return h("label", box, label);
  }
  return measures.map(checkbox);
}

/** @param {Api.TrendPoint[]} points */
function notes(points) {
  const changes = points
    .filter((point) => point.changes.length)
    .map((point) => `${dayOf(point.recorded_at)}, ${recordedWith(point.changes)}`);
  const more =
    changes.length > MOST_CHANGES_NAMED ? `; and ${changes.length - MOST_CHANGES_NAMED} earlier` : "";
  const leftOut = Object.entries(TREND_WORDS.LEFT_OUT).flatMap(([code, why]) => {
    const count = points.filter((point) => point.left_out === code).length;
    return count ? [`${count} because ${why}`] : [];
  });
  const latest = changes.slice(-MOST_CHANGES_NAMED).join("; ");
  return [
    latest && h("p.hint", `Only like is joined to like. Recorded differently: ${latest}${more}.`),
    leftOut.length > 0 && h("p.hint", `Not compared: ${leftOut.join("; ")}.`),
  ];
}

/**
 * @param {Api.Trend} trend
 * @param {number} periodDays
 */
function charts(trend, periodDays) {
  const dated = trend.points.filter((point) => !point.date_uncertain && Object.keys(point.values).length);
  if (!dated.length) return [empty("Trends begin with the first scored recording."), notes(trend.points)];
  const end = Date.parse(dated[dated.length - 1].recorded_at);
  const start = end - periodDays * DAY_MS;
  const points = dated.filter((point) => Date.parse(point.recorded_at) >= start);
  const [begin, near] = [Date.parse(points[0].recorded_at), TREND_WORDS.NEAR_DAYS * DAY_MS];
  const noons = trend.milestones
    .map(noonOf)
    .filter((noon) => noon >= Math.max(begin - near, start) && noon <= end + near);
  const [first, last] = [Math.min(begin, ...noons), Math.max(end, ...noons)];
  const margin = Math.max((last - first) * 0.04, DAY_MS);
  const drawn = charted()
    .flatMap((chosen) => trend.measures.filter(({ name }) => name === chosen))
    .map((measure) => trendChart(measure, { ...trend, points }, [first - margin, last + margin]));
  const keys = legend([
    ["unreviewed", "Not reviewed"],
    ["good", "Reviewed: healthy"],
    ["danger", "Reviewed: pathological"],
    ["left-out", "Not compared, or unreliable"],
    trend.comparisons.length > 0 && ["baseline", "Baseline"],
    points.some((point) => point.changes.length) && ["changed", "Recorded differently"],
    noons.length > 0 && ["milestone", "Milestone"],
  ]);
  return [
    drawn.some(Boolean) ? [drawn, h("div.points", keys)] : empty("Choose a chart."),
    notes(trend.points),
  ];
}

/**
 * The parts of a patient's view that follow their trend. They keep themselves up to date.
 * @param {string} patientId
 * @param {AbortSignal} signal
 */
export async function trendParts(patientId, signal) {
  const [alarm, calm, milestones, drawn] = [
    h("div.unless-empty"),
    h("div.unless-empty"),
    h("div"),
    h("div.stack"),
  ];
  const choices = h("div.measure-choices");
  let [periodDays, draw] = [Infinity, () => {}];
  /** @param {Ui.FieldEvent} event */
  function onchange({ target }) {
    periodDays = Number(target.value);
    draw();
  }
  const chooser = h(
    "details",
    h("summary", "Choose the charts"),
    select("Period", "period", PERIODS, { onchange }),
    choices,
  );
  const compare = h("a.button", { href: `#/patients/${patientId}/compare` }, "Compare and print");

  const { trouble, refresh } = await followTrend(patientId, signal, (trend) => {
    const alarming = trend.worsened || trend.possible_worsening;
    fill(alarm, alarming && judgement(trend));
    fill(calm, !alarming && judgement(trend));
    fill(
      milestones,
      milestonesCard(patientId, trend.milestones, () => refresh()),
    );
    draw = () => void fill(drawn, charts(trend, periodDays));
    draw();
    fill(choices, checkboxes(trend.measures, draw));
    chooser.hidden = !trend.measures.length;
    compare.hidden = trend.points.filter((point) => Object.keys(point.values).length).length < 2;
  });
  trouble.classList.add("unless-empty");
  return { alarm, milestones, card: cardWith("Trends", compare, trouble, calm, drawn, chooser) };
}

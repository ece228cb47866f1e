// Clinical measures against the reference ranges of healthy speakers.

import { h } from "../shared/dom.js";
import { badge, card, table } from "./parts.js";
import { CHANNELS } from "./standing.js";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
export const figure = (value, unit) => `${digits.format(value).replace("-", "−")} ${unit ?? ""}`.trim();

function rangeFor(model, { channel, name }, sex) {
  const ranges = model.reference_ranges.filter(
    (range) => range.channel === channel && range.measure === name,
  );
  return ranges.find((range) => range.sex === sex) ?? ranges.find((range) => range.sex === "any");
}

/** The range is the middle half of the strip, and a value far outside it rests at the end. */
function strip(value, { low, high }) {
  const share = high > low ? (value - low) / (high - low) : 0.5 + Math.sign(value - low);
  const element = h("span.strip", { class: value < low || value > high ? "warning" : "info" }, h("span"));
  element.style.setProperty("--at", `${Math.min(Math.max(25 + 50 * share, 3), 97)}%`);
  return element;
}

function judgement(value, range, doubt) {
  if (value === null) return "";
  if (doubt) return badge("plain", doubt);
  if (!range) return "";
  const outside = value < range.low ? "Low" : value > range.high && "High";
  return h(
    "span.badges",
    strip(value, range),
    outside ? badge("warning", outside) : h("span.unseen", "In range"),
  );
}

function doubtOf({ channel, name }, values, report) {
  if (values.unreliable?.includes(name)) return "Unreliable in this signal";
  const narrow = report.problems.some(
    (problem) => problem.channel === channel && problem.code === "narrow_band",
  );
  return narrow && name === "cpps_db" && "Not comparable";
}

function measureTable(channel, report, model, sex) {
  const values = report[`${channel}_measures`];
  const row = (measure) => {
    const [value, range] = [values[measure.name] ?? null, rangeFor(model, measure, sex)];
    return [
      measure.label,
      value === null ? h("span.muted", "Not measurable") : h("strong", figure(value, measure.unit)),
      range && h("span.muted", `${figure(range.low)} to ${figure(range.high)}`),
      judgement(value, range, doubtOf(measure, values, report)),
    ];
  };
  const measures = model.measures.filter((measure) => measure.channel === channel);
  const columns = [CHANNELS[channel], "Value", "Reference range", "Position"];
  return (
    values && h("div.measures", { "data-channel": CHANNELS[channel] }, table(columns, measures.map(row)))
  );
}

export function measuresCard({ report, patient }, model) {
  if (!model || !(report.voice_measures || report.egg_measures)) return null;
  const whose = { female: "healthy women", male: "healthy men" }[patient.sex];
  const source = whose
    ? `${whose}, or from both sexes where there were too few`
    : "healthy speakers of both sexes";
  return card(
    "Measures",
    Object.keys(CHANNELS).map((channel) => measureTable(channel, report, model, patient.sex)),
    h("p.hint", `Reference ranges are from ${source}.`),
  );
}

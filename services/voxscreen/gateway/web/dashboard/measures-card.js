// Clinical measures against the reference ranges of healthy speakers.

import { h } from "../shared/dom.js";
import { badge, card, table } from "./parts.js";
import { CHANNELS } from "./standing.js";

const OUTSIDE = { low: "Low", high: "High" };
const SPEAKERS = { female: "healthy women", male: "healthy men", any: "healthy speakers of both sexes" };

/** The range is the middle half of the strip, and a value far outside it rests at the end. */
function strip({ value, position, limits: { low, high } }) {
  const share = high > low ? (value - low) / (high - low) : 0.5 + Math.sign(value - low);
  const element = h("span.strip", { class: position in OUTSIDE ? "warning" : "info" }, h("span"));
  element.style.setProperty("--at", `${Math.min(Math.max(25 + 50 * share, 3), 97)}%`);
  return element;
}

function judgement(reading) {
  if (reading.value !== null && reading.unreliable) return badge("plain", "Unreliable in this signal");
  const outside = OUTSIDE[reading.position];
  const words = outside ? badge("warning", outside) : h("span.unseen", "In range");
  return reading.position && h("span.badges", strip(reading), words);
}

const row = (reading) => [
  reading.measure.label,
  reading.value === null
    ? h("span.muted", "Not measurable")
    : h("strong", `${reading.value_text} ${reading.measure.unit}`.trim()),
  h("span.muted", reading.range_text || "None applies"),
  judgement(reading),
];

function measureTable(label, readings) {
  const sexes = new Set(readings.flatMap(({ limits }) => (limits ? [SPEAKERS[limits.sex]] : [])));
  return h(
    "div.measures",
    { "data-channel": label },
    table([label, "Value", "Reference range", "Position"], readings.map(row)),
    sexes.size > 0 && h("p.hint", `The ranges are of ${[...sexes].join(", or ")}.`),
  );
}

export function measuresCard({ readings }) {
  const tables = Object.entries(CHANNELS).map(([channel, label]) => {
    const own = readings.filter(({ measure }) => measure.channel === channel);
    return own.length > 0 && measureTable(label, own);
  });
  return readings.length > 0 && card("Measures", tables);
}

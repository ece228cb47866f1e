// Clinical measures against the reference ranges of healthy speakers.

import { CHANNELS } from "../../rules.js";
import { h } from "../../shared/dom.js";
import { badge, card, table } from "../parts.js";

/** @type {Record<string, string>} */
const OUTSIDE = { low: "Low", high: "High" };
const SPEAKERS = { female: "healthy women", male: "healthy men", any: "healthy speakers of both sexes" };

/**
 * The range is the middle half of the strip, and a value far outside it rests at the end.
 * @param {number} value
 * @param {Api.ReferenceRange} limits
 * @param {boolean} outside
 */
function strip(value, { low, high }, outside) {
  const share = high > low ? (value - low) / (high - low) : 0.5 + Math.sign(value - low);
  const element = h("span.strip", { class: outside ? "warning" : "info" }, h("span"));
  element.style.setProperty("--at", `${Math.min(Math.max(25 + 50 * share, 3), 97)}%`);
  return element;
}

/** @param {Api.Reading} reading */
function judgement({ value, limits, position, unreliable }) {
  if (value === null) return null;
  if (unreliable) return badge("plain", "Unreliable in this signal");
  if (!position || !limits) return null;
  const outside = OUTSIDE[position];
  const words = outside ? badge("warning", outside) : h("span.unseen", "In range");
  return h("span.badges", strip(value, limits, Boolean(outside)), words);
}

/** @param {Api.Reading} reading */
const row = (reading) => [
  reading.measure.label,
  reading.value === null
    ? h("span.muted", "Not measurable")
    : h("strong", `${reading.value_text} ${reading.measure.unit}`.trim()),
  h("span.muted", reading.range_text || "None applies"),
  judgement(reading),
];

/**
 * @param {string} label
 * @param {Api.Reading[]} readings
 */
function measureTable(label, readings) {
  const sexes = new Set(readings.flatMap(({ limits }) => (limits ? [SPEAKERS[limits.sex]] : [])));
  return h(
    "div.measures",
    { "data-channel": label },
    table([label, "Value", "Reference range", "Position"], readings.map(row)),
    sexes.size > 0 && h("p.hint", `The ranges are of ${[...sexes].join(", or ")}.`),
  );
}

/** @param {Api.Assessment} assessment */
export function measuresCard({ readings }) {
  const tables = Object.entries(CHANNELS).map(([channel, label]) => {
    const own = readings.filter(({ measure }) => measure.channel === channel);
    return own.length > 0 && measureTable(label, own);
  });
  return readings.length > 0 && card("Measures", tables);
}

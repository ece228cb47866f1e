// Whether the model's scores have moved.

import { h, notice } from "../../shared/dom.js";
import { dayOf } from "../../shared/time.js";
import { badge, card, table } from "../parts.js";

/** @type {Record<Api.Drift["alerts"][number], string>} */
const CHANGES = {
  higher: "higher",
  lower: "lower",
  more_extreme: "nearer to 0 or 1",
  less_extreme: "nearer to the middle",
};

/** @param {Api.Drift} drift */
export const driftAlert = ({ alerts }) =>
  alerts.length > 0 &&
  notice(
    "warning",
    h(
      "strong",
      `The scores have drifted: they are ${alerts.map((each) => CHANGES[each]).join(" and ")} than before.`,
    ),
    h(
      "p",
      "Your patients may have changed, or their treatment may be working. If not, look for a new phone, microphone, " +
        "room or instruction, listen to some recent recordings, and tell your admin.",
    ),
  );

/**
 * @param {Api.Period} earlier
 * @param {Api.Period} recent
 */
function histograms(earlier, recent) {
  const steps = recent.histogram.length;
  /** @param {number} step */
  const range = (step) => `${(step / steps).toFixed(1)} to ${((step + 1) / steps).toFixed(1)}`;
  /** @type {(name: string, period: Api.Period) => string} */
  const heading = (name, { start, end }) => `${name}: ${dayOf(start)} to ${dayOf(end)}`;
  /** @type {(period: Api.Period, step: number) => Node} */
  const bar = ({ histogram, patients }, step) =>
    h(
      "span.bar",
      h("progress", { max: patients, value: histogram[step], "aria-hidden": "true" }),
      `${histogram[step]} of ${patients}`,
    );
  return table(
    ["Probability", heading("Earlier", earlier), heading("Recent", recent)],
    recent.histogram.map((_, step) => [range(step), bar(earlier, step), bar(recent, step)]),
  );
}

/**
 * @param {string} how
 * @param {Api.Shift} shift
 */
function chance(how, shift) {
  const [value, low, high] = [shift.value, shift.low, shift.high].map(
    (share) => `${Math.round(100 * share)}%`,
  );
  return h("li", `${how} in `, h("strong", value), ` of pairs (95% interval ${low} to ${high})`);
}

/** @param {Api.Performance} record */
export function driftCard({ drift: { earlier, recent, level, extremity, alerts }, fewest_patients: fewest }) {
  const state = alerts.length ? badge("warning", "Drifted") : badge("good", "No drift found");
  return card(
    "Drift in the scores",
    level && extremity
      ? [
          h(
            "p.badges",
            state,
            "With no drift, both of these are near 50%. Against an earlier score, a recent one is:",
          ),
          h("ul", chance("higher", level), chance(CHANGES.more_extreme, extremity)),
        ]
      : h(
          "p.badges",
          badge("plain", "Too few to say"),
          `Each period needs ${fewest} patients with like recordings.`,
        ),
    earlier && recent && histograms(earlier, recent),
    h(
      "p.hint",
      "A patient counts once in a period, and is compared only with those who recorded the same tasks.",
    ),
  );
}

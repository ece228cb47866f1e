// The voice at a glance, as a radar chart. The disc is the healthy range, and further out is worse.

import { h, svg } from "../../shared/dom.js";

const UNIT = 42;

/** @param {Api.Axis[]} axes */
export function profileChart(axes) {
  if (axes.length === 0) return null;
  const spokes = axes.map((axis, index) => {
    const angle = (2 * Math.PI * index) / axes.length;
    /** @param {number} reach */
    const at = (reach) => [UNIT * reach * Math.sin(angle), -UNIT * reach * Math.cos(angle)];
    return { ...axis, at, point: axis.reach === null ? null : at(axis.reach) };
  });
  const marks = spokes.map(({ label, value_text: value, worse, at, point }) => {
    const [[x2, y2], [x, y]] = [at(2), at(2.45)];
    // A label beside the circle grows away from it.
    const side = Math.round(x) === 0 ? "middle" : x > 0 ? "start" : "end";
    const place = { x: 0.89 * x, "text-anchor": side };
    return [
      svg("line.line.grid", { x2, y2 }),
      svg("text", { ...place, y: y - 3 }, label),
      svg("text.value", { ...place, y: y + 11, class: worse ? "danger" : "own" }, value),
      point && svg("circle.point", { class: worse ? "danger" : "info", cx: point[0], cy: point[1], r: 4 }),
    ];
  });
  const points = spokes.flatMap(({ point }) => point ?? []).join(" ");
  const worse = axes.filter((axis) => axis.worse).map((axis) => axis.label);
  const inWords =
    worse.length > 0
      ? `Worse than the healthy range: ${worse.join(", ")}.`
      : "None shown is worse than the healthy range.";
  return h(
    "figure.chart.profile",
    h("figcaption", "Voice profile"),
    svg(
      "svg",
      { role: "img", "aria-label": `Voice profile. ${inWords}`, viewBox: "-178 -120 356 240" },
      svg("circle.line.grid", { r: 2 * UNIT }),
      // Under the disc, so that only what lies beyond the healthy range is red.
      svg("polygon.beyond-range", { points }),
      svg("circle.healthy-range", { r: UNIT }),
      svg("polygon.line.plain", { points }),
      marks,
    ),
    h("p.hint", "Green is the healthy range, and further out is worse."),
  );
}

// The voice at a glance, as a radar chart. The disc is the healthy range, and further out is worse.

import { h, svg } from "../../shared/dom.js";

const UNIT = 48;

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
    const [[x2, y2], [x, y]] = [at(2), at(2.35)];
    const place = { x: 1.22 * x, "text-anchor": "middle" };
    return [
      svg("line.line.grid", { x2, y2 }),
      svg("text", { ...place, y: y - 2 }, label),
      svg("text.value", { ...place, y: y + 11, class: worse ? "danger" : "own" }, value),
      point && svg("circle.point", { class: worse ? "danger" : "info", cx: point[0], cy: point[1], r: 4 }),
    ];
  });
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
      { role: "img", "aria-label": `Voice profile. ${inWords}`, viewBox: "-190 -132 380 264" },
      svg("circle.line.grid", { r: 2 * UNIT }),
      svg("circle.healthy-range", { r: UNIT }),
      svg("polygon.line.shape", {
        class: worse.length > 0 ? "danger" : "info",
        points: spokes.flatMap(({ point }) => point ?? []).join(" "),
      }),
      marks,
    ),
    h("p.hint", "Green is the healthy range, and further out is worse."),
  );
}

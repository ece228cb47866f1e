// Axes and scales for the dashboard's plots, which are redrawn at their real width so that text keeps its size.

import { fill, h, svg } from "../shared/dom.js";

const MARGIN = { left: 42, right: 14, top: 10, bottom: 24 };
const PIXELS_PER_TICK = { x: 95, y: 42 };

/** @type {(values: Dashboard.Pair, pixels: Dashboard.Pair) => Dashboard.Scale} */
const scale =
  ([low, high], [from, to]) =>
  (value) =>
    from + ((value - low) / (high - low)) * (to - from);

/**
 * About `count` round numbers within the range.
 * @param {Dashboard.Pair} range
 * @param {number} count
 */
function roundTicks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power * 1.4 >= rough) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

/**
 * A range around the values, at least `least` wide.
 * @param {number[]} values
 * @param {number} least
 * @returns {Dashboard.Pair}
 */
export function rangeOf(values, least) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const half = Math.max((high - low) * 0.6, least / 2);
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

/**
 * @param {string} look
 * @param {number[][]} points
 */
export const line = (look, points) =>
  svg("polyline.line", {
    class: look,
    points: points.map((point) => point.map((n) => n.toFixed(1))).join(" "),
  });

/**
 * @param {string} look
 * @param {Dashboard.Pair} across
 * @param {Dashboard.Pair} down
 */
export const area = (look, [left, right], [top, bottom]) =>
  svg("rect", {
    class: look,
    x: left,
    y: top,
    width: Math.max(right - left, 0),
    height: Math.max(bottom - top, 0),
  });

/** @param {Dashboard.Key[]} keys */
export const legend = (keys) =>
  h(
    "ul.legend",
    keys.filter((key) => key !== false).map(([look, text]) => h("li", h("span.key", { class: look }), text)),
  );

/**
 * `marks(x, y)` gets functions from values to pixels.
 * @param {{title: string, height?: number, x: Dashboard.Axis, y: Dashboard.Axis, linked?: boolean,
 *   marks: (x: Dashboard.Scale, y: Dashboard.Scale) => Ui.Child, keys?: Dashboard.Key[] | null}} options
 */
export function chart({ title, height = 150, x, y, marks, keys, linked = false }) {
  const drawing = svg("svg", { role: linked ? "group" : "img", "aria-label": title, height });

  /** @param {number} width */
  function draw(width) {
    /** @type {Dashboard.Pair[]} */
    const [across, down] = [
      [MARGIN.left, width - MARGIN.right],
      [height - MARGIN.bottom, MARGIN.top],
    ];
    const [toX, toY] = [scale(x.range, across), scale(y.range, down)];
    /** @type {(axis: Dashboard.Axis, count: number) => number[]} */
    const ticks = (axis, count) => (axis.ticks ?? roundTicks)(axis.range, Math.max(Math.round(count), 2));
    /** @type {(axis: Dashboard.Axis, value: number, place: Ui.Attributes) => Node} */
    const label = (axis, value, place) => svg("text", place, (axis.label ?? String)(value));
    const grid = ticks(y, (down[0] - down[1]) / PIXELS_PER_TICK.y).map((value) => [
      line(
        "grid",
        across.map((end) => [end, toY(value)]),
      ),
      label(y, value, { x: across[0] - 6, y: toY(value) + 4, "text-anchor": "end" }),
    ]);
    const along = ticks(x, (across[1] - across[0]) / PIXELS_PER_TICK.x).map((value) =>
      label(x, value, {
        x: toX(value),
        y: height - 6,
        "text-anchor": toX(value) > width - 32 ? "end" : "middle",
      }),
    );
    fill(drawing, svg("g", { "aria-hidden": "true" }, grid, along), marks(toX, toY));
  }

  const figure = h("figure.chart", h("figcaption", title), drawing, keys && legend(keys));
  new ResizeObserver(([{ contentRect }]) => contentRect.width && draw(contentRect.width)).observe(figure);
  return figure;
}

// Plots of one recording.

import { h, svg } from "../../shared/dom.js";
import { area, chart, line, rangeOf } from "../chart.js";

// From silent to loud. It only ever gets darker, so it reads the same in grey.
const SHADES = [
  [255, 255, 255],
  [214, 234, 234],
  [84, 168, 174],
  [11, 95, 107],
  [8, 24, 38],
];

/** @type {(plots: Api.Plots) => Dashboard.Axis} */
const seconds = (plots) => ({ range: [0, plots.duration_s], label: (value) => `${value} s` });

/** @param {Api.Plots} plots */
export function waveformChart(plots) {
  const { waveform, vowel } = plots;
  /** @type {(values: number[], x: Dashboard.Scale, y: Dashboard.Scale) => number[][]} */
  const edge = (values, x, y) =>
    values.map((value, i) => [x(((i + 0.5) / values.length) * plots.duration_s), y(value)]);
  return chart({
    title: "Waveform",
    height: 110,
    x: seconds(plots),
    y: { range: [-1, 1] },
    keys: vowel && [["measured", "The stretch that was measured"]],
    marks: (x, y) => [
      vowel && area("measured", [x(vowel.start_s), x(vowel.end_s)], [y(1.12), y(-1.12)]),
      line("wave", [...edge(waveform.high, x, y), ...edge(waveform.low, x, y).reverse()]),
    ],
  });
}

/** @param {Api.Spectrogram} spectrogram */
function picture({ columns, rows, data }) {
  const palette = Array.from({ length: 256 }, (_, level) => {
    const place = (level / 256) * (SHADES.length - 1);
    const [from, to] = SHADES.slice(Math.floor(place));
    return [...from.map((start, colour) => start + (to[colour] - start) * (place % 1)), 255];
  });
  const [levels, image] = [atob(data), new ImageData(columns, rows)];
  for (let i = 0; i < levels.length; i++) image.data.set(palette[levels.charCodeAt(i)], 4 * i);
  const canvas = h("canvas", { width: columns, height: rows });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}

/** @param {Api.Plots} plots */
export function spectrogramChart(plots) {
  const [href, topKhz] = [picture(plots.spectrogram), plots.spectrogram.max_hz / 1000];
  return chart({
    title: `Spectrogram, kHz (darker is louder, over ${plots.spectrogram.range_db} dB)`,
    height: 200,
    x: seconds(plots),
    y: { range: [0, topKhz] },
    marks(x, y) {
      const place = { x: x(0), y: y(topKhz), width: x(plots.duration_s) - x(0), height: y(0) - y(topKhz) };
      return svg("image", { href, preserveAspectRatio: "none", ...place });
    },
  });
}

/** @param {Api.Plots} plots */
export const cyclesChart = ({ cycles }) =>
  chart({
    title: "EGG cycles, overlaid (contact is up)",
    x: { range: [0, 100], label: (value) => `${value}%` },
    y: { range: [0, 1] },
    marks: (x, y) =>
      cycles.map((cycle) =>
        line(
          "cycle",
          cycle.map((value, i) => [x((100 * i) / (cycle.length - 1)), y(value)]),
        ),
      ),
  });

/**
 * @param {number[]} csd
 * @param {Api.CsdMeans} means
 */
export function csdChart(csd, means) {
  /** @type {[look: string, values: number[]][]} */
  const curves = [
    ["good", means.healthy],
    ["danger", means.pathological],
    ["own", csd],
  ];
  return chart({
    title: "Correntropy spectral density (CSD)",
    x: { range: [0, (csd.length - 1) * means.bin_hz], label: (value) => `${value} Hz` },
    y: {
      range: rangeOf(
        curves.flatMap(([, values]) => values),
        1e-6,
      ),
    },
    keys: [
      ["own", "This recording"],
      ["good", "Healthy mean"],
      ["danger", "Pathological mean"],
    ],
    marks: (x, y) =>
      curves.map(([look, values]) =>
        line(
          look,
          values.map((value, bin) => [x(bin * means.bin_hz), y(value)]),
        ),
      ),
  });
}

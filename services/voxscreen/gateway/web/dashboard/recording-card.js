// One recording: listening to it and looking at it.

import { fill, h, notice } from "../shared/dom.js";
import { momentOf } from "../shared/time.js";
import { action, cardWith, download } from "./parts.js";
import { api } from "./session.js";
import { csdChart, cyclesChart, spectrogramChart, waveformChart } from "./signal-charts.js";
import { CHANNELS } from "./standing.js";

const STATES = {
  pending: "still being analysed",
  retake: "failed the quality check",
  failed: "could not be analysed",
};

/** An audio element cannot send a token, so the sound is fetched first. */
function player(path, title, signal) {
  async function listen() {
    const src = URL.createObjectURL(await api.file(`${path}/playback.wav`));
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    const audio = h("audio", { src, controls: true, autoplay: true, "aria-label": title });
    start.replaceWith(audio);
    audio.focus();
  }
  const start = action("Listen", listen, "primary");
  return start;
}

export function recordingCard(recording, model, signal) {
  const [path, title] = [`/v1/recordings/${recording.id}`, `${CHANNELS[recording.channel]} recording`];
  const extension = recording.extension.replace(/^\./, "");
  const facts = [
    momentOf(recording.recorded_at),
    `${recording.duration_s.toFixed(1)} s`,
    extension.toUpperCase(),
  ];
  const means = model?.csd_means.find(({ channel }) => channel === recording.channel);
  const csd = means && recording.csd.length > 0 && csdChart(recording.csd, means);
  const plotted = h("div.stack", h("p.hint", "Drawing…"));

  async function plot() {
    try {
      const plots = await api.get(`${path}/plots`);
      const cycles = plots.cycles.length > 0 && cyclesChart(plots);
      fill(plotted, waveformChart(plots), spectrogramChart(plots), h("div.side-by-side", cycles, csd));
    } catch (problem) {
      fill(plotted, notice("warning", problem.message), csd);
    }
  }

  if (recording.has_audio) plot();
  else fill(plotted, notice("info", "The audio was removed when its retention time ended."), csd);
  const original = download("Download original", `${path}/original`, `${recording.id}.${extension}`, {
    look: "quiet",
  });
  return cardWith(
    title,
    recording.has_audio && [original, player(path, title, signal)],
    h("p.hint.byline", [...facts, STATES[recording.state]].filter(Boolean).join(" · ")),
    plotted,
  );
}

// One recording: listening to it and looking at it.

import { CHANNELS } from "../../rules.js";
import { fill, h, messageOf, notice } from "../../shared/dom.js";
import { action, cardWith, download } from "../parts.js";
import { api } from "../session.js";
import { recordedText } from "../standing.js";
import { csdChart, cyclesChart, spectrogramChart, waveformChart } from "./signal-charts.js";

const STATES = {
  scored: "",
  pending: "still being analysed",
  retake: "failed the quality check",
  failed: "could not be analysed",
};

/**
 * An audio element cannot send a token, so the sound is fetched first.
 * @param {{recording_id: string}} path
 * @param {string} title
 * @param {AbortSignal} signal
 */
function player(path, title, signal) {
  async function listen() {
    const src = URL.createObjectURL(await api.file("/v1/recordings/{recording_id}/playback.wav", { path }));
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    const audio = h("audio", { src, controls: true, autoplay: true, "aria-label": title });
    start.replaceWith(audio);
    audio.focus();
  }
  const start = action("Listen", listen, "primary");
  return start;
}

/**
 * @param {Api.Recording} recording
 * @param {Api.ModelDescription | undefined} model
 * @param {AbortSignal} signal
 */
export function recordingCard(recording, model, signal) {
  const [path, title] = [{ recording_id: recording.id }, `${CHANNELS[recording.channel]} recording`];
  const extension = recording.extension.replace(/^\./, "");
  const facts = [recordedText(recording), `${recording.duration_s.toFixed(1)} s`, extension.toUpperCase()];
  const means = model?.csd_means.find(({ channel }) => channel === recording.channel);
  const csd = means && recording.csd.length > 0 && csdChart(recording.csd, means);
  const plotted = h("div.stack", h("p.hint", "Drawing…"));

  async function plot() {
    try {
      const plots = await api.get("/v1/recordings/{recording_id}/plots", { path });
      const cycles = plots.cycles.length > 0 && cyclesChart(plots);
      fill(plotted, waveformChart(plots), spectrogramChart(plots), h("div.side-by-side", cycles, csd));
    } catch (problem) {
      fill(plotted, notice("warning", messageOf(problem)), csd);
    }
  }

  if (recording.has_audio) plot();
  else fill(plotted, notice("info", "The audio was erased, or removed when its retention time ended."), csd);
  const original = download(
    "Download original",
    `${recording.id}.${extension}`,
    () => api.file("/v1/recordings/{recording_id}/original", { path }),
    "quiet",
  );
  return cardWith(
    title,
    recording.has_audio && [original, player(path, title, signal)],
    h("p.hint.byline", [...facts, STATES[recording.state]].filter(Boolean).join(" · ")),
    plotted,
  );
}

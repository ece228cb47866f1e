// Any two of a patient's visits side by side, to read, to hear and to print.

import { TREND_WORDS } from "../../rules.js";
import { fill, h, messageOf, named, notice } from "../../shared/dom.js";
import { select } from "../../shared/forms.js";
import { recordingCard } from "../assessments/recording-card.js";
import { badge, card, download, empty, pageHead, table } from "../parts.js";
import { aboutPatient } from "../patients/details.js";
import { watchPatient } from "../patients/losing.js";
import { api } from "../session.js";
import { OUTCOMES, outcomeOf, recordedText } from "../standing.js";
import { followTrend } from "./following.js";
import { recordedWith } from "./judgement.js";
import { charted } from "./trend-card.js";

/**
 * @param {Api.SideBySide} pair
 * @param {Api.Assessment[]} both
 */
function measuresCard(pair, both) {
  /** @param {Api.Assessment} assessment */
  const verdict = ({ reviewed, verdict }) =>
    reviewed && verdict ? badge(...OUTCOMES[verdict]) : "Not reviewed";
  const figures = table(
    ["Measure", ...both.map(recordedText), "Difference"],
    [
      ["Automatic screening", ...both.map((each) => badge(...outcomeOf(each))), ""],
      ["Clinician’s verdict", ...both.map(verdict), ""],
      ...pair.measures.map(({ label, unit, first, second, difference, differences }) => [
        unit ? `${label}, ${unit}` : label,
        first ?? "–",
        second ?? "–",
        differences.length ? h("span.muted", "Not alike") : (difference ?? "–"),
      ]),
    ],
  );
  figures.classList.add("figures", "pair");
  const how = recordedWith(pair.differences);
  return card(
    "Measures",
    how &&
      notice("warning", `The later visit had ${how}, which can move a value with no change in the voice.`),
    [pair.first, pair.second].map(
      ({ left_out: why }, index) =>
        why &&
        notice(
          "info",
          `The ${index ? "later" : "earlier"} one is not in the trend: ${TREND_WORDS.LEFT_OUT[why]}.`,
        ),
    ),
    figures,
    h("p.hint", "A dash: not recorded, or undefined. In brackets: unreliable for this signal."),
  );
}

/**
 * @param {Api.Assessment} assessment
 * @param {AbortSignal} signal
 */
const recordings = (assessment, signal) =>
  h(
    "div.stack",
    h("h2", h("a", { href: `#/assessments/${assessment.id}` }, recordedText(assessment))),
    assessment.recordings
      .filter(({ state }) => state === "scored")
      .map((each) => recordingCard(each, undefined, signal)),
  );

/** @param {Event} event */
function silenceOthers({ target }) {
  for (const audio of document.querySelectorAll("audio")) if (audio !== target) audio.pause();
}

/**
 * @param {Dashboard.Page} page
 * @param {string} id
 */
export async function compareView(page, id) {
  const path = { patient_id: id };
  const [pickers, shown] = [h("div.side-by-side"), h("div.stack")];
  const chosen = { first: "", second: "" };
  let measures = "";
  let [latest, drawn] = [0, ""];
  shown.addEventListener("play", silenceOthers, { capture: true });

  async function compare() {
    const mine = ++latest;
    print.hidden = chosen.first === chosen.second;
    try {
      if (print.hidden) return void fill(shown, empty("Choose two different visits."));
      const pair = await api.get("/v1/patients/{patient_id}/comparison", { path, query: { ...chosen } });
      const both = await Promise.all(
        [pair.first, pair.second].map((side) =>
          api.get("/v1/assessments/{assessment_id}", { path: { assessment_id: side.id } }),
        ),
      );
      if (mine !== latest) return;
      fill(
        shown,
        measuresCard(pair, both),
        h(
          "div.side-by-side",
          both.map((each) => recordings(each, page.signal)),
        ),
      );
    } catch (problem) {
      drawn = "";
      if (mine === latest) fill(shown, notice("danger", messageOf(problem)));
    }
  }

  /** @param {Api.Trend} trend */
  function offer(trend) {
    const points = trend.points.filter((point) => Object.keys(point.values).length);
    measures = charted()
      .filter((one) => trend.measures.some(({ name }) => name === one))
      .join();
    const counted = points.filter((point) => !point.left_out);
    const ends = counted.length > 1 ? counted : points;
    /** @type {Ui.Choice[]} */
    const options = points.map((point) => [point.id, `${recordedText(point)}: ${point.outcome}`]);

    function compareIfChanged() {
      // Drawing the same pair again would stop its playback.
      const wanted = JSON.stringify(
        Object.values(chosen).map((one) => points.find((point) => point.id === one)),
      );
      if (wanted !== drawn) {
        drawn = wanted;
        compare();
      }
    }

    /** @type {(side: keyof typeof chosen, label: string, end: number) => Node} */
    function picker(side, label, end) {
      if (!points.some((point) => point.id === chosen[side])) chosen[side] = ends.at(end)?.id ?? "";
      /** @param {Ui.FieldEvent} event */
      function onchange({ target }) {
        chosen[side] = target.value;
        compareIfChanged();
      }
      return select(label, side, options, { value: chosen[side], onchange });
    }

    fill(pickers, picker("first", "One visit", 0), picker("second", "The other visit", -1));
    compareIfChanged();
  }

  const print = download(
    "Progress report (PDF)",
    `progress-${id}.pdf`,
    () => api.file("/v1/patients/{patient_id}/progress.pdf", { path, query: { ...chosen, measures } }),
    "primary",
  );
  const [patient, { trouble }] = await Promise.all([
    api.get("/v1/patients/{patient_id}", { path }),
    followTrend(id, page.signal, offer),
  ]);
  watchPatient(id, page);
  return [
    pageHead(
      "Two visits",
      [named(patient.name), " · ", aboutPatient(patient)],
      h("a.button", { href: `#/patients/${id}` }, "Patient and trends"),
      print,
    ),
    h("div.card", pickers, trouble),
    shown,
  ];
}

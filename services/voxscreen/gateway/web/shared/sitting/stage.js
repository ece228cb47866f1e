// What is on the screen while the microphone is open.

import { SENTENCES } from "../../rules.js";
import { button, h } from "../dom.js";
import { numberOf, say } from "../words.js";
import { PARTS } from "./parts.js";

const METER_RANGE_DB = 60;
const QUIET_BELOW = 0.01;
const LOUD_FROM = 0.95;
// Lets the meter fall gently, so that its words do not flicker.
const DECAY = 0.85;
const DOUBLE_TAP_MS = 800;
const WARN_FROM_S = 20;

/** @param {boolean} withRests whether a silence after some sound is to be expected */
function levelMeter(withRests) {
  const bar = h(
    "div.level",
    { role: "meter", "aria-label": say("stage.loudness"), "aria-valuenow": 0 },
    h("div"),
  );
  const words = h("p.level-words");
  let [held, heard] = [0, false];

  /**
   * @param {number} peak
   * @param {boolean} begun
   */
  function show(peak, begun) {
    held = Math.max(peak, held * DECAY);
    heard ||= withRests && begun && peak >= QUIET_BELOW;
    const level = Math.min(Math.max(1 + (20 * Math.log10(held)) / METER_RANGE_DB, 0), 1);
    const [tone, text] =
      peak >= LOUD_FROM
        ? ["danger", say("stage.too_loud")]
        : held < QUIET_BELOW && !heard
          ? ["plain", say("stage.too_quiet")]
          : ["good", say("stage.heard")];
    bar.className = `level ${tone}`;
    bar.style.setProperty("--level", String(level));
    bar.setAttribute("aria-valuenow", (100 * level).toFixed(0));
    words.textContent = begun ? text : "";
  }

  return { bar, words, show };
}

export const sentences = () =>
  h(
    "div.sentences",
    SENTENCES.map((sentence) => h("p", { dir: "auto" }, sentence)),
  );

/**
 * It may appear where the last button was, so the second tap of an unsteady finger must not count.
 * @param {Parameters<typeof button>} settings
 */
export function steadyButton(...settings) {
  const element = button(...settings);
  element.disabled = true;
  setTimeout(() => element.removeAttribute("disabled"), DOUBLE_TAP_MS);
  return element;
}

/**
 * Nothing here is a live region: a screen reader's voice would end up in the recording.
 * @param {Sitting.Task} task
 * @param {{end: () => unknown, cancel: () => unknown}} actions
 */
export function stage(task, { end, cancel }) {
  const part = PARTS[task];
  const prompt = h("p", { "aria-hidden": "true" }, say("stage.allow"));
  const heading = h("h1", say("stage.stay_quiet"));
  const cue = h("h1", { hidden: true }, part.cue);
  const count = h("div.countdown", { "aria-hidden": "true" });
  const limit = h("p.time-left");
  const meter = levelMeter(!part.lengthS);
  const stop = steadyButton(say("stage.cancel"), cancel, "quiet");
  // Words that change come last, or they would move the buttons under a finger.
  const element = h(
    "div.stack.stage",
    heading,
    cue,
    prompt,
    count,
    meter.bar,
    h("div.actions", stop),
    limit,
    meter.words,
  );

  // With large type, the name and the urgent advice fill the screen, and nobody can scroll while they speak.
  const reveal = () => element.scrollIntoView({ block: "nearest" });

  function begin() {
    element.classList.add("begun");
    // The first heading keeps the focus and its words, or it would be read out again.
    heading.classList.add("unseen");
    cue.hidden = false;
    if (part.lengthS) return;
    count.replaceWith(task === "speech" ? sentences() : "");
    stop.before(steadyButton(say("stage.finished"), end, "primary"));
  }

  /** @param {Sitting.Progress} progress */
  function show({ begun, leftS, done, peak }) {
    const beginning = begun && cue.hidden;
    if (beginning) begin();
    prompt.textContent = begun ? part.prompt : say("stage.wait_for_beep");
    count.textContent = numberOf(Math.ceil(leftS));
    count.style.setProperty("--done", String(done));
    // A part of fixed length has its countdown, and its end needs no warning.
    const ending = begun && !part.lengthS && leftS < WARN_FROM_S;
    limit.textContent = ending ? say("stage.ends_in", { seconds: Math.ceil(leftS) }) : "";
    meter.show(peak, done > 0);
    if (beginning) reveal();
  }

  return { element, reveal, show };
}

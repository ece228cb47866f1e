// Guidance, the countdown and the level meter, or a file in their place.

import { button, fill, focusHeading, h, messageOf, notice, saveFile } from "../../shared/dom.js";
import { checkSize } from "../../shared/files.js";
import { answersOf } from "../answers.js";
import { captureVowel, HOLD_S } from "../microphone.js";
import { enqueue } from "../outbox.js";
import { whenRecorded } from "./date-question.js";

const METER_RANGE_DB = 60;
const QUIET_BELOW = 0.01;
const LOUD_FROM = 0.95;
// Lets the meter fall gently, so that its words do not flicker.
const DECAY = 0.85;
const DOUBLE_TAP_MS = 800;

function levelMeter() {
  const bar = h("div.level", { role: "meter", "aria-label": "Loudness", "aria-valuenow": 0 }, h("div"));
  const words = h("p.level-words");
  let held = 0;

  /**
   * @param {number} peak
   * @param {boolean} holding
   */
  function show(peak, holding) {
    held = Math.max(peak, held * DECAY);
    const level = Math.min(Math.max(1 + (20 * Math.log10(held)) / METER_RANGE_DB, 0), 1);
    const [tone, text] =
      peak >= LOUD_FROM
        ? ["danger", "Too loud. Move the phone away."]
        : held < QUIET_BELOW
          ? ["plain", "Very quiet. Move the phone closer."]
          : ["good", "We can hear you."];
    bar.className = `level ${tone}`;
    bar.style.setProperty("--level", String(level));
    bar.setAttribute("aria-valuenow", (100 * level).toFixed(0));
    words.textContent = holding ? text : "";
  }

  return { element: [bar, words], show };
}

/**
 * Nothing here is a live region: a screen reader's voice would end up in the recording.
 * @param {() => unknown} cancel
 */
function countdownStage(cancel) {
  const prompt = h("p", { "aria-hidden": "true" }, "If your phone asks, allow the microphone.");
  const heading = h("h1", "Take a breath");
  const cue = h("h1", { hidden: true }, "Say “aaah”");
  const count = h("div.countdown", { "aria-hidden": "true" });
  const meter = levelMeter();
  // It appears where Start was, so the second tap of an unsteady finger must not count.
  const stop = h("button", { type: "button", disabled: true, onclick: cancel }, "Cancel");
  setTimeout(() => stop.removeAttribute("disabled"), DOUBLE_TAP_MS);
  const element = h("div.stack.stage", heading, cue, prompt, count, meter.element, stop);

  /** @param {Phone.Progress} progress */
  function show({ holding, leftS, done, peak }) {
    element.classList.toggle("holding", holding);
    // The first heading keeps the focus and its words, or it would be read out again.
    heading.classList.toggle("unseen", holding);
    cue.hidden = !holding;
    prompt.textContent = holding ? "Keep it steady until the next beep." : "Start when you hear the beep.";
    count.textContent = String(Math.ceil(leftS));
    count.style.setProperty("--done", String(done));
    meter.show(peak, holding);
  }

  return { element, show };
}

/** @param {Phone.Page} page */
export function recorderView({ pairing, go, signal }) {
  const answers = answersOf(pairing);
  const view = h("div.stack");
  const failure = h("div", { role: "alert" });
  const picker = h("input", { type: "file", hidden: true, onchange: sendFile });
  const guidance = [
    h("p.step", "Step 2 of 2"),
    h("h1", "Record your voice"),
    h(
      "div.card",
      h(
        "ol",
        h("li", "Sit in a quiet room."),
        h("li", "Hold the phone a hand’s width from your mouth."),
        h(
          "li",
          `At the beep, say “aaah” in your everyday voice until the next beep, ${HOLD_S} seconds later.`,
        ),
      ),
      h("p.hint", "If you cannot hold it that long, do what you can."),
    ),
    failure,
    h(
      "div.actions",
      button("Start recording", record, "primary"),
      button("Send a file instead", () => picker.click()),
      button("Back", () => go("questions"), "quiet"),
    ),
    picker,
  ];

  /** @param {...Ui.Child} content */
  function explain(...content) {
    fill(view, guidance);
    const unheard =
      Object.values(answers).includes(true) &&
      h("p", "Your answers go only with a recording. If you cannot send one, call your clinic.");
    fill(failure, notice("warning", h("h2", "Nothing was sent"), content, unheard));
    focusHeading(failure, "h2");
  }

  /**
   * @param {Phone.Recording} recording
   * @returns {Promise<void>}
   */
  async function keep({ file, when }) {
    try {
      await enqueue(pairing, { file, when, answers });
    } catch {
      return explain(
        h("p", "The recording could not be stored on this phone. Free some space and try again."),
        button("Try again", () => keep({ file, when })),
        button("Save the recording as a file", () => saveFile(file, file.name)),
      );
    }
    await go("home");
  }

  async function record() {
    const stage = countdownStage(() => go("recorder"));
    focusHeading(fill(view, stage.element));
    try {
      await keep(await captureVowel(signal, stage.show));
    } catch (error) {
      if (!signal.aborted) explain(h("p", messageOf(error)));
    }
  }

  async function sendFile() {
    const file = picker.files?.[0];
    if (!file) return;
    try {
      checkSize(file);
      const when = await whenRecorded(file);
      if (when) await keep({ file, when });
    } catch (error) {
      explain(h("p", messageOf(error)));
    }
    picker.value = "";
  }

  return fill(view, guidance);
}

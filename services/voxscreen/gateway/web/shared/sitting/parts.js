// What the patient is told in each part of a sitting.

import { say } from "../words.js";

const HOLD_S = 5;

/**
 * @typedef {object} Part
 * @property {string} name
 * @property {string} title
 * @property {string[]} steps
 * @property {string} hint
 * @property {string} cue Shown from the beep on, with `prompt`.
 * @property {string} prompt
 * @property {number} [lengthS] Without it, the patient ends the recording.
 */

/**
 * @param {Sitting.Task} task
 * @param {string} steps one a line
 */
const told = (task, steps) => ({
  name: say(`part.${task}.name`),
  title: say(`part.${task}.title`),
  steps: steps.split("\n"),
  hint: say(`part.${task}.hint`),
  cue: say(`part.${task}.cue`),
  prompt: task === "speech" ? "" : say(`part.${task}.prompt`),
});

/** @type {Record<Sitting.Task, Part>} */
export const PARTS = {
  voice: { ...told("voice", say("part.voice.steps", { seconds: HOLD_S })), lengthS: HOLD_S },
  speech: told("speech", say("part.speech.steps")),
  phonation: told("phonation", say("part.phonation.steps")),
};

// What the patient is told in each part of a sitting.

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

/** @type {Record<Sitting.Task, Part>} */
export const PARTS = {
  voice: {
    name: "The “aaah”",
    title: "Hold an “aaah”",
    steps: [`At the beep, say “aaah” in your everyday voice until the next beep, ${HOLD_S} seconds later.`],
    hint: "If you cannot hold it that long, do what you can.",
    cue: "Say “aaah”",
    prompt: "Keep it steady until the next beep.",
    lengthS: HOLD_S,
  },
  speech: {
    name: "The sentences",
    title: "Read some sentences",
    steps: ["At the beep, read the sentences aloud in your everyday voice.", "Then press “I have finished”."],
    hint: "A slip does not matter. Just read on.",
    cue: "Read aloud",
    prompt: "",
  },
  phonation: {
    name: "The longest “aaah”",
    title: "Your longest “aaah”",
    steps: [
      "At the beep, take a deep breath and hold “aaah” for as long as you can.",
      "Rest without talking, and try again, up to three times in all.",
      "Then press “I have finished”.",
    ],
    hint: "Stay seated, and stop if you feel dizzy. One try is enough.",
    cue: "Hold “aaah” as long as you can",
    prompt: "Up to three tries, with a rest between them.",
  },
};

// When a chosen file was recorded: by its own date if that can be believed, and otherwise by asking.

import { fill, h } from "../../shared/dom.js";
import { ageOf } from "../../shared/files.js";
import { ask, choices, input } from "../../shared/forms.js";
import { ago, tellsAge } from "../clock.js";

/** @type {Ui.Choice[]} */
const ANSWERS = [
  ["now", "In the last few minutes"],
  ["earlier", "Earlier, and I know when"],
  ["unknown", "I am not sure"],
];

/**
 * Resolves to undefined if the patient cancels.
 * @param {File} file
 * @returns {Promise<Phone.When | undefined>}
 */
export async function whenRecorded(file) {
  const ageMs = ageOf(file);
  if (ageMs !== null && tellsAge(ageMs)) return ago(ageMs);
  const [question, exactly] = [choices("It was recorded", "answer", ANSWERS, { required: true }), h("div")];
  question.addEventListener("change", () => {
    const earlier = question.querySelector("[value=earlier]:checked");
    fill(
      exactly,
      earlier && input("Day and time", "time", { type: "datetime-local", max: "9999-12-31T00:00" }),
    );
  });
  return new Promise((resolve) => {
    const asking = ask("When did you record this?", {
      fields: [h("p", "The file’s own date may be wrong."), question, exactly],
      action: "Use this file",
      submit: ({ answer, time }) =>
        resolve(answer === "now" ? ago() : { settled: answer === "earlier" ? Date.parse(time) : null }),
    });
    asking.addEventListener("close", () => resolve(undefined));
  });
}

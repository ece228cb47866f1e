// When a chosen file was recorded: by its own date if that can be believed, and otherwise by asking.

import { fill, h } from "../../shared/dom.js";
import { ageOf } from "../../shared/files.js";
import { ask, choices, input } from "../../shared/forms.js";
import { say } from "../../shared/words.js";
import { ago, tellsAge } from "../sending/clock.js";

/** @type {Ui.Choice[]} */
const ANSWERS = [
  ["now", say("dating.now")],
  ["earlier", say("dating.earlier")],
  ["unknown", say("dating.unknown")],
];

/**
 * Resolves to undefined if the patient cancels.
 * @param {File} file
 * @returns {Promise<Phone.When | undefined>}
 */
export async function whenRecorded(file) {
  const ageMs = ageOf(file);
  if (ageMs !== null && tellsAge(ageMs)) return ago(ageMs);
  const [question, exactly] = [
    choices(say("dating.question"), "answer", ANSWERS, { required: true }),
    h("div"),
  ];
  question.addEventListener("change", () => {
    const earlier = question.querySelector("[value=earlier]:checked");
    fill(
      exactly,
      earlier && input(say("dating.time"), "time", { type: "datetime-local", max: "9999-12-31T00:00" }),
    );
  });
  return new Promise((resolve) => {
    const asking = ask(say("dating.title"), {
      fields: [h("p", say("dating.why")), question, exactly],
      action: say("dating.use"),
      submit: ({ answer, time }) =>
        resolve(answer === "now" ? ago() : { settled: answer === "earlier" ? Date.parse(time) : null }),
    });
    asking.addEventListener("close", () => resolve(undefined));
  });
}

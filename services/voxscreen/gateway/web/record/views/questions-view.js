// The optional questions. They come before the recording, so that they travel with it even if it needs a retake.

import { EFFORT, QUESTIONS } from "../../rules.js";
import { button, h } from "../../shared/dom.js";
import { choices, form, select, valuesOf } from "../../shared/forms.js";
import { answersOf, keepAnswers } from "../answers.js";
import { amendAnswers } from "../holding.js";

/** @type {Ui.Choice[]} */
const YES_OR_NO = [
  ["true", "Yes"],
  ["false", "No"],
];
/** @type {Record<number, string>} */
const ENDS = { 0: ", no effort", [EFFORT.most]: ", the most effort" };
/** @type {Ui.Choice[]} */
const EFFORTS = [["", "No answer"]];
for (let n = 0; n <= EFFORT.most; n++) EFFORTS.push([String(n), `${n}${ENDS[n] ?? ""}`]);

/**
 * @param {Record<string, string>} values
 * @returns {Api.Answers}
 */
const parsed = (values) =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value ? [[name, JSON.parse(value)]] : [])),
  );

/** @param {Phone.Page} page */
export function questionsView({ pairing, go }) {
  const answers = answersOf(pairing);
  /** @param {Record<string, string>} values */
  function keep(values) {
    keepAnswers(pairing, parsed(values));
    return amendAnswers(pairing, parsed(values));
  }
  const questions = form({
    fields: [
      QUESTIONS.map(({ name, question }) =>
        choices(question, name, YES_OR_NO, { value: String(answers[name]), look: "across" }),
      ),
      select(EFFORT.question, "vocal_effort", EFFORTS, {
        value: String(answers.vocal_effort),
      }),
    ],
    action: "Go on to the recording",
    beside: button("Back", () => go("home"), "quiet"),
    async submit(values) {
      await keep(values);
      await go("recorder");
    },
  });
  questions.classList.add("questions");
  questions.addEventListener("change", () => keep(valuesOf(questions)));
  return [
    h("h1", "A few questions"),
    h("p", "They help your clinician. You may leave any of them out."),
    questions,
  ];
}

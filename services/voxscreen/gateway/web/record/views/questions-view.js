// The optional questions. They come before the recording, so that they travel with it even if it needs a retake.

import { EFFORT, QUESTIONS } from "../../rules.js";
import { button, h } from "../../shared/dom.js";
import { choices, form, select, valuesOf } from "../../shared/forms.js";
import { numberOf, say } from "../../shared/words.js";
import { answersOf, keepAnswers } from "../answers.js";
import { amendAnswers } from "../holding.js";

/** @type {Ui.Choice[]} */
const YES_OR_NO = [
  ["true", say("questions.yes")],
  ["false", say("questions.no")],
];
/** @type {Record<number, string>} */
const ENDS = {
  0: say("questions.least_effort", { number: 0 }),
  [EFFORT.most]: say("questions.most_effort", { number: EFFORT.most }),
};
/** @type {Ui.Choice[]} */
const EFFORTS = [["", say("questions.no_answer")]];
for (let n = 0; n <= EFFORT.most; n++) EFFORTS.push([String(n), ENDS[n] ?? numberOf(n)]);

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
      QUESTIONS.map(({ name }) =>
        choices(say(`question.${name}`), name, YES_OR_NO, { value: String(answers[name]), look: "across" }),
      ),
      select(say("question.vocal_effort", { most: EFFORT.most }), "vocal_effort", EFFORTS, {
        value: String(answers.vocal_effort),
      }),
    ],
    action: say("questions.go_on"),
    beside: button(say("page.back"), () => go("home"), "quiet"),
    async submit(values) {
      await keep(values);
      await go("recorder");
    },
  });
  questions.classList.add("questions");
  questions.addEventListener("change", () => keep(valuesOf(questions)));
  return [h("h1", say("questions.title")), h("p", say("questions.about")), questions];
}

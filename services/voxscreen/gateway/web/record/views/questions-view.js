// The optional questions. They go to the clinic by themselves, whether or not a recording follows.

import { EFFORT, QUESTIONS } from "../../rules.js";
import { button, h } from "../../shared/dom.js";
import { choices, form, select, valuesOf } from "../../shared/forms.js";
import { numberOf, say } from "../../shared/words.js";
import { answersOf, hasYes, isUrgent, keepAnswers, sendAnswers } from "../answers.js";

// A yes waits this long for the next, so that the care team is told of several at once. An urgent one never waits.
const GATHERING_MS = 5000;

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
export function questionsView({ pairing, go, signal, round }) {
  const answers = answersOf(pairing);
  let timer = 0;
  signal.addEventListener("abort", sendAnswers);
  /** @param {Record<string, string>} values */
  function keep(values) {
    const [before, given] = [answersOf(pairing), parsed(values)];
    keepAnswers(pairing, given, round.sitting);
    clearTimeout(timer);
    if (isUrgent(given) !== isUrgent(before)) sendAnswers();
    else if (hasYes(given)) timer = setTimeout(sendAnswers, GATHERING_MS);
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
      keep(values);
      await go("recorder");
    },
  });
  questions.classList.add("questions");
  questions.addEventListener("change", () => keep(valuesOf(questions)));
  return [h("h1", say("questions.title")), h("p", say("questions.about")), questions];
}

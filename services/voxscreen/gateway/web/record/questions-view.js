// The optional questions. They come before the recording, so that they travel with it even if it needs a retake.

import { button, h } from "../shared/dom.js";
import { choices, form, select, valuesOf } from "../shared/forms.js";
import { WARNING_SIGNS } from "../shared/questions.js";
import { answersOf, keepAnswers } from "./answers.js";

const YES_OR_NO = [
  ["true", "Yes"],
  ["false", "No"],
];
const ENDS = { 0: "0, no effort", 10: "10, the most effort" };
const EFFORTS = [
  ["", "No answer"],
  ...Array.from({ length: 11 }, (_, n) => [String(n), ENDS[n] ?? String(n)]),
];

const parsed = (values) =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value ? [[name, JSON.parse(value)]] : [])),
  );

export function questionsView({ pairing, go }) {
  const answers = answersOf(pairing);
  const questions = form({
    fields: [
      WARNING_SIGNS.map(({ name, question }) =>
        choices(question, name, YES_OR_NO, { value: String(answers[name]), look: "across" }),
      ),
      select("How much effort does talking take, from 0 to 10?", "vocal_effort", EFFORTS, {
        value: String(answers.vocal_effort),
      }),
    ],
    action: "Go on to the recording",
    beside: button("Back", () => go("home"), "quiet"),
    async submit(values) {
      keepAnswers(pairing, parsed(values));
      await go("recorder");
    },
  });
  questions.classList.add("questions");
  questions.addEventListener("change", () => keepAnswers(pairing, parsed(valuesOf(questions))));
  return [
    h("p.step", "Step 1 of 2"),
    h("h1", "A few questions"),
    h("p", "They help your clinician. You may leave any of them out."),
    questions,
  ];
}

// What clinicians have sent the patient.

import { h, named, paragraphs } from "../../shared/dom.js";
import { dayOf } from "../../shared/time.js";
import { say, sayAround } from "../../shared/words.js";

const SHOWN = 3;

/** @param {Api.Message} message */
const card = (message) =>
  h(
    "article.card",
    message.superseded && h("p", h("strong", say("messages.superseded"))),
    h(
      "p.hint",
      say(message.date_uncertain ? "messages.about_undated" : "messages.about", {
        day: dayOf(message.recorded_at),
      }),
    ),
    h("h3", say(`verdict.${message.verdict}`)),
    message.message && paragraphs(message.message),
    message.therapy && h("div.therapy", h("strong", say("messages.therapy")), paragraphs(message.therapy)),
    message.verdict === "healthy" && h("p", say("messages.caution")),
    h(
      "p.hint",
      sayAround("messages.from", { name: named(message.clinician_name), day: dayOf(message.created_at) }),
    ),
  );

/** @param {Api.WithdrawnMessage} message */
const takenBack = (message) =>
  h("article.card", h("p", h("strong", say("messages.withdrawn", { day: dayOf(message.created_at) }))));

/** @param {Api.Messages} reply */
export function messageCards({ items: messages, withdrawn }) {
  if (!messages.length && !withdrawn.length) return h("p.hint", say("messages.none"));
  // It leads until the clinic writes again.
  const unanswered = withdrawn.filter((message) =>
    messages.every((other) => Date.parse(other.created_at) < Date.parse(message.withdrawn_at)),
  );
  const answered = withdrawn.filter((message) => !unanswered.includes(message));
  const latest = messages.filter((message) => !message.superseded).slice(0, SHOWN);
  const earlier = messages.filter((message) => !latest.includes(message));
  return [
    unanswered.map(takenBack),
    latest.map(card),
    earlier.length + answered.length > 0 &&
      h(
        "details",
        h("summary", say("messages.earlier")),
        h("div.stack", answered.map(takenBack), earlier.map(card)),
      ),
  ];
}

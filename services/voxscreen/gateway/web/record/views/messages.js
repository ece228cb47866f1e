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

/** @param {Api.Message[]} messages */
export function messageCards(messages) {
  if (!messages.length) return h("p.hint", say("messages.none"));
  const latest = messages.filter((message) => !message.superseded).slice(0, SHOWN);
  const earlier = messages.filter((message) => !latest.includes(message));
  return [
    latest.map(card),
    earlier.length > 0 &&
      h("details", h("summary", say("messages.earlier")), h("div.stack", earlier.map(card))),
  ];
}

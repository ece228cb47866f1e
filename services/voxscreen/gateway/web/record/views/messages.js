// What clinicians have sent the patient.

import { h, named, paragraphs } from "../../shared/dom.js";
import { dayOf } from "../../shared/time.js";

const HEADLINES = {
  healthy: "Your clinician found no sign of a voice problem",
  pathological: "Your clinician thinks your voice needs care",
  retake: "Your clinician asks you to record again",
};
const SHOWN = 3;

/** @param {Api.Message} message */
const card = (message) =>
  h(
    "article.card",
    message.superseded && h("p", h("strong", "Replaced by a later message. Do not follow this one.")),
    h(
      "p.hint",
      `About your recording ${message.date_uncertain ? "that arrived on" : "of"} ${dayOf(message.recorded_at)}`,
    ),
    h("h3", HEADLINES[message.verdict]),
    message.message && paragraphs(message.message),
    message.therapy && h("div.therapy", h("strong", "To do at home"), paragraphs(message.therapy)),
    message.verdict === "healthy" &&
      h("p", "A recording cannot show every disorder. If your voice still worries you, tell your clinic."),
    h("p.hint", "From ", named(message.clinician_name), `, ${dayOf(message.created_at)}`),
  );

/** @param {Api.Message[]} messages */
export function messageCards(messages) {
  if (!messages.length) return h("p.hint", "No messages yet.");
  const latest = messages.filter((message) => !message.superseded).slice(0, SHOWN);
  const earlier = messages.filter((message) => !latest.includes(message));
  return [
    latest.map(card),
    earlier.length > 0 && h("details", h("summary", "Earlier messages"), h("div.stack", earlier.map(card))),
  ];
}

// What clinicians have sent the patient, with those about the newest recording first.

import { h, named, notice, paragraphs } from "../../shared/dom.js";
import { dayOf } from "../../shared/time.js";
import { say, sayAround } from "../../shared/words.js";

const SHOWN = 3;

/**
 * @param {Api.Message} message
 * @param {boolean} isNew
 */
function card(message, isNew) {
  const subject = !message.has_recording
    ? "about_answers"
    : message.date_uncertain
      ? "about_undated"
      : "about";
  const words = [
    h("h3", say(`verdict.${message.verdict}`)),
    message.message && paragraphs(message.message),
    message.therapy && h("div.therapy", h("strong", say("messages.therapy")), paragraphs(message.therapy)),
  ].filter((element) => element !== "");
  if (isNew) words.at(-1)?.setAttribute("data-message", message.id);
  const isFresh = isNew && !message.superseded;
  return h(
    "article.card",
    { class: isFresh ? "new" : message.asks ? "asks" : "" },
    message.superseded && h("p", h("strong", say("messages.superseded"))),
    isFresh && h("p.tag", say("messages.new")),
    h("p.hint", say(`messages.${subject}`, { day: dayOf(message.recorded_at) })),
    words,
    message.verdict === "healthy" && h("p", say("messages.caution")),
    h(
      "p.hint",
      sayAround("messages.from", { name: named(message.clinician_name), day: dayOf(message.created_at) }),
    ),
  );
}

/** @param {Api.WithdrawnMessage} message */
const takenBack = (message) =>
  notice("warning", say("messages.withdrawn", { day: dayOf(message.created_at) }));

/**
 * Only what has been read, and asks for nothing, is ever folded away.
 * @param {Api.Messages} messages
 * @param {Set<string>} unread
 */
export function messageCards({ items, withdrawn }, unread) {
  if (!items.length && !withdrawn.length) return h("p.hint", say("messages.none"));
  const open = items
    .filter((message) => !message.superseded)
    .filter((message, place) => place < SHOWN || message.asks || unread.has(message.id));
  // One that was taken back leads until the clinic writes again.
  const recent = withdrawn.filter((message) =>
    items.every((other) => Date.parse(other.created_at) < Date.parse(message.withdrawn_at)),
  );
  /** @param {Api.Message[]} some */
  const cards = (some) => some.map((message) => card(message, unread.has(message.id)));
  const earlier = [
    ...cards(items.filter((message) => !open.includes(message))),
    ...withdrawn.filter((message) => !recent.includes(message)).map(takenBack),
  ];
  return [
    recent.map(takenBack),
    cards(open),
    earlier.length > 0 && h("details", h("summary", say("messages.earlier")), h("div.stack", earlier)),
  ];
}

// Whether advice can reach the patient, and whether it has.

import { fill, h, notice } from "../../shared/dom.js";
import { momentOf } from "../../shared/time.js";

/** @param {Api.Assessment} assessment */
function describe({ review, delivery }) {
  const { has_phone: hasPhone, phone_seen_at: seenAt, delivered_at: deliveredAt, read_at: readAt } = delivery;
  const why = delivery.consent_withdrawn ? "The patient has withdrawn their consent. " : "";
  const seen = seenAt ? ` It was last seen ${momentOf(seenAt)}.` : "";
  return [
    readAt && h("p.hint", `Read on the patient’s phone, ${momentOf(readAt)}.`),
    !readAt &&
      deliveredAt &&
      h("p.hint", `Delivered to the phone ${momentOf(deliveredAt)}, and not yet read.`),
    review && hasPhone && !deliveredAt && h("p.hint", `It has not been seen to reach the phone.${seen}`),
    !hasPhone &&
      notice("warning", `${why}No phone is paired, so the patient is not told. Reach them another way.`),
  ];
}

/** It follows the assessment without redrawing it, as nothing in it bears on the decision. */
export function deliveryStatus() {
  const element = h("div.stack", { role: "status" });
  /** @param {Api.Assessment} assessment */
  function show(assessment) {
    const fresh = fill(h("div"), describe(assessment));
    if (fresh.textContent !== element.textContent) fill(element, [...fresh.childNodes]);
    return element;
  }
  return show;
}

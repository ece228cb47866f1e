// On a patient's page: a possible duplicate, merging one, and the assessments that were withdrawn.

import { button, h, named, notice } from "../../shared/dom.js";
import { ask, input } from "../../shared/forms.js";
import { dayOf } from "../../shared/time.js";
import { listing } from "../listing.js";
import { card, table, toast } from "../parts.js";
import { aboutPatient, namesakeList, namesakesOf } from "../patients/details.js";
import { api } from "../session.js";
import { recordedText } from "../standing.js";
import { otherPatient } from "./other-patient.js";

/**
 * @param {Api.Patient} patient
 * @param {Dashboard.Redraw} redraw
 */
export function merge(patient, redraw, q = "") {
  const sees = "These clinicians will see the whole of both records:";
  const other = otherPatient("The duplicate", patient, { q, bothWays: true, sees });
  ask("Merge a duplicate into this patient", {
    fields: [
      h("p", "These details stay: ", h("strong", named(patient.name)), ". ", aboutPatient(patient), "."),
      h(
        "p",
        "The duplicate’s assessments, identifiers, devices and care team come here, and their phone then shows this patient’s messages. It cannot be undone.",
      ),
      other.fields,
      input("Type MERGE to confirm", "word", { pattern: " *[Mm][Ee][Rr][Gg][Ee] *" }),
    ],
    action: "Merge for good",
    look: "destructive",
    async submit() {
      await other.withChoice((id, shareWith) =>
        api.post("/v1/patients/{patient_id}/merge", {
          path: { patient_id: patient.id },
          json: { duplicate_id: id, share_with: shareWith },
        }),
      );
      toast("The two patients are now one.");
      await redraw();
    },
  });
}

/**
 * @param {Api.Patient} patient
 * @param {Dashboard.Redraw} redraw
 */
export async function namesakeNotice(patient, redraw) {
  const others = (await namesakesOf(patient)).filter(({ id }) => id !== patient.id);
  return (
    others.length > 0 &&
    notice(
      "warning",
      h("strong", "Another of your patients has this name and date of birth."),
      namesakeList(others),
      button("They are the same person…", () => merge(patient, redraw, others[0].name)),
    )
  );
}

/**
 * It stays out of sight for a patient who has none.
 * @param {Api.Patient} patient
 */
export async function withdrawnCard(patient) {
  /** @param {Api.Standing} entry */
  const row = (entry) => [
    h("a.row-link", { href: `#/assessments/${entry.id}` }, recordedText(entry)),
    entry.withdrawn_at && dayOf(entry.withdrawn_at),
  ];
  let count = 0;
  const list = listing({
    route: "/v1/patients/{patient_id}/withdrawn",
    path: { patient_id: patient.id },
    limit: 5,
    render(entries) {
      count = entries.length;
      return table(["Recorded", "Withdrawn"], entries.map(row));
    },
  });
  await list.ready;
  const hint = h("p.hint", "These were entered in error, and count nowhere.");
  return count > 0 && card("Withdrawn assessments", hint, list.element);
}

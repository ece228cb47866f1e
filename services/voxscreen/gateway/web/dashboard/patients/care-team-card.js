// The clinicians who can see a patient, and who are told of their results.

import { button, h, named } from "../../shared/dom.js";
import { ask, select } from "../../shared/forms.js";
import { action, badge, cardWith } from "../parts.js";
import { api } from "../session.js";
import { losePatient } from "./losing.js";

/**
 * Every active clinician except those with the given ids. An account that is still in an admin's hands is not offered.
 * @param {string} label
 * @param {string} name
 * @param {string[]} leftOut
 * @param {{hint: string, required?: boolean, value?: string, none?: string}} attributes
 */
export async function colleagueChoice(label, name, leftOut, { none = "Choose", hint, ...attributes }) {
  const colleagues = (await api.get("/v1/clinicians")).items.filter(({ id }) => !leftOut.includes(id));
  const offered = colleagues.filter(({ id, claimed }) => claimed || id === attributes.value);
  /** @type {Ui.Choice[]} */
  const options = offered.map((colleague) => [colleague.id, `${colleague.name} (${colleague.email})`]);
  const waiting =
    offered.length < colleagues.length ? " A colleague is listed once they have set up their account." : "";
  return select(label, name, [["", options.length ? none : "There is no other clinician"], ...options], {
    ...attributes,
    hint: hint + waiting,
  });
}

/**
 * @param {Api.PatientWithTeam} patient
 * @param {Pick<Dashboard.Page, "user" | "redraw">} page
 */
export function careTeamCard(patient, { user, redraw }) {
  const team = patient.care_team;
  const route = "/v1/patients/{patient_id}/care-team/{user_id}";

  const add = async () =>
    ask("Add to the care team", {
      fields: await colleagueChoice(
        "Clinician",
        "id",
        team.map(({ id }) => id),
        {
          required: true,
          hint: "They will see everything about this patient, and be told of new results.",
        },
      ),
      action: "Add",
      submit: ({ id }) => api.put(route, { path: { patient_id: patient.id, user_id: id } }).then(redraw),
    });

  /** @param {Api.Member} member */
  const remove = (member) =>
    ask("Remove from the care team?", {
      fields: h("p", member.id === user.id ? "You" : named(member.name), " will no longer see this patient."),
      action: "Remove",
      look: "destructive",
      async submit(_, __, closed) {
        await api.delete(route, { path: { patient_id: patient.id, user_id: member.id } });
        if (member.id !== user.id) return redraw();
        losePatient(patient.id);
        if (!closed.aborted) location.hash = "#/patients";
      },
    });

  /** @param {Api.Member} member */
  const item = (member) =>
    h(
      "li",
      h(
        "div",
        named(member.name),
        !member.active && [" ", badge("danger", "Suspended")],
        h("p.hint", named(member.email)),
      ),
      team.length > 1 && button("Remove", () => remove(member), "quiet"),
    );

  return cardWith("Care team", action("Add a colleague", add), h("ul.rows", team.map(item)));
}

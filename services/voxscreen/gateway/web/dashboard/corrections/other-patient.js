// Choosing another of the user's patients, and agreeing to whoever would gain access by it.

import { fill, h, messageOf, named, notice } from "../../shared/dom.js";
import { choices } from "../../shared/forms.js";
import { hasCode } from "../../shared/http.js";
import { listing, searchField } from "../listing.js";
import { aboutPatient } from "../patients/details.js";
import { api } from "../session.js";

const LISTED = 4;

/** @param {string} id */
const teamOf = async (id) =>
  (await api.get("/v1/patients/{patient_id}", { path: { patient_id: id } })).care_team;

/** @type {(team: Api.Member[], other: Api.Member[]) => Api.Member[]} */
const onlyIn = (team, other) => team.filter((member) => !other.some(({ id }) => id === member.id));

/**
 * With `bothWays`, this patient's team gains the other's record too.
 * @param {string} legend
 * @param {Api.Patient} patient
 * @param {{q?: string, bothWays?: boolean, sees: string}} options
 */
export function otherPatient(legend, patient, { q = "", bothWays = false, sees }) {
  const [query, access] = [{ q }, h("div", { role: "status" })];
  /** @type {string | undefined} */
  let chosen;
  /** @type {string[]} */
  let gaining = [];

  async function showAccess() {
    const id = chosen;
    gaining = [];
    fill(access);
    if (!id) return;
    try {
      const [theirs, ours] = await Promise.all([teamOf(id), teamOf(patient.id)]);
      if (id !== chosen) return;
      const members = [...onlyIn(theirs, ours), ...(bothWays ? onlyIn(ours, theirs) : [])];
      gaining = members.map((member) => member.id);
      fill(access, members.length > 0 && agreement(members, sees));
    } catch (problem) {
      fill(access, notice("danger", messageOf(problem)));
    }
  }

  const list = listing({
    route: "/v1/patients",
    query,
    limit: LISTED,
    render(patients) {
      /** @type {Ui.Choice[]} */
      const others = patients
        .filter(({ id }) => id !== patient.id)
        .map((other) => [
          other.id,
          h("span", h("strong", named(other.name)), h("p.hint", aboutPatient(other))),
        ]);
      // Only a patient who is in sight can be the chosen one.
      if (!others.some(([id]) => id === chosen)) {
        chosen = undefined;
        showAccess();
      }
      if (!others.length) return h("p.muted", "No other patient of yours matches.");
      return choices(legend, "other", others, { value: chosen, required: true });
    },
  });
  list.element.addEventListener("change", ({ target }) => {
    chosen = /** @type {HTMLInputElement} */ (target).value;
    showAccess();
  });

  /**
   * @template Reply
   * @param {(id: string, shareWith: string[]) => Promise<Reply>} send
   */
  async function withChoice(send) {
    if (!chosen) throw new Error("Choose a patient. You must be in their care team.");
    try {
      return await send(chosen, gaining);
    } catch (problem) {
      if (hasCode(problem, "care_teams_differ")) await showAccess();
      throw problem;
    }
  }

  return { fields: [searchField(query, list.restart), list.element, access], withChoice };
}

/**
 * @param {Api.Member[]} members
 * @param {string} sees
 */
const agreement = (members, sees) =>
  notice(
    "warning",
    h("strong", `The care teams differ. ${sees}`),
    h(
      "ul",
      members.map((member) => h("li", named(member.name), ` (${member.email})`)),
    ),
    h("label.choice", h("input", { type: "checkbox", required: true }), "Give them access"),
  );

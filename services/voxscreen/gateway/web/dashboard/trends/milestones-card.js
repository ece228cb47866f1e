// The steps in a patient's treatment, which show on their charts and can set their baseline.

import { TREND_WORDS } from "../../rules.js";
import { button, h, named } from "../../shared/dom.js";
import { ask, input, select } from "../../shared/forms.js";
import { birthDay } from "../../shared/time.js";
import { cardWith } from "../parts.js";
import { api } from "../session.js";

const { MILESTONES, BASELINES } = TREND_WORDS;
const ONE = "/v1/patients/{patient_id}/milestones/{milestone_id}";

/** @param {Api.Milestone} milestone */
export const noonOf = ({ day }) => Date.parse(`${day}T12:00:00Z`);
/** @param {Api.Milestone} milestone */
export const milestoneText = ({ kind, day }) => `${MILESTONES[kind]}, ${birthDay(day)}`;

/**
 * @param {string} patientId
 * @param {Api.Milestone[]} milestones
 * @param {() => unknown} changed
 */
export function milestonesCard(patientId, milestones, changed) {
  const path = { patient_id: patientId };

  /** @param {Api.Milestone} [old] */
  const edit = (old) =>
    ask(old ? "Change the milestone" : "Add a milestone", {
      fields: [
        select("What", "kind", Object.entries(MILESTONES), { value: old?.kind }),
        input("Date", "day", { type: "date", value: old?.day }),
        input("Note", "note", {
          required: false,
          maxlength: 200,
          value: old?.note,
          hint: "Optional. It is printed in the progress report.",
        }),
        select("Baseline", "baseline", [["", "Leave it as it is"], ...Object.entries(BASELINES)], {
          value: old?.baseline ?? "",
          hint: "Later visits are compared with up to three, and with nothing before those.",
        }),
      ],
      action: "Save",
      /** @param {Api.NewMilestone} values */
      async submit(values) {
        const json = { ...values, baseline: values.baseline || null };
        if (old) await api.put(ONE, { path: { ...path, milestone_id: old.id }, json });
        else await api.post("/v1/patients/{patient_id}/milestones", { path, json });
        await changed();
      },
    });

  /** @param {Api.Milestone} milestone */
  const remove = (milestone) =>
    ask("Remove this milestone?", {
      fields: h("p", milestoneText(milestone)),
      action: "Remove",
      look: "destructive",
      submit: () => api.delete(ONE, { path: { ...path, milestone_id: milestone.id } }).then(changed),
    });

  /** @type {(milestone: Api.Milestone, index: number) => Node} */
  const row = (milestone, index) =>
    h(
      "li",
      h(
        "div",
        h("strong", `${index + 1}. ${milestoneText(milestone)}`),
        milestone.note && h("p", named(milestone.note)),
        milestone.baseline && h("p.hint", BASELINES[milestone.baseline]),
      ),
      h(
        "div.milestone-actions",
        button("Change", () => edit(milestone), "quiet"),
        button("Remove", () => remove(milestone), "quiet"),
      ),
    );

  return cardWith(
    "Milestones",
    button("Add a milestone", () => edit()),
    milestones.length
      ? h("ul.rows", milestones.map(row))
      : h("p.hint", "Surgery and therapy show on the charts, and can set the baseline."),
  );
}

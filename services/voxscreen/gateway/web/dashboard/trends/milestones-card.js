// The steps in a patient's treatment, which show on their charts and can set their baseline.

import { TREND_WORDS } from "../../rules.js";
import { button, h, named } from "../../shared/dom.js";
import { ask, input, select } from "../../shared/forms.js";
import { birthDay } from "../../shared/time.js";
import { edit } from "../corrections/editing.js";
import { cardWith } from "../parts.js";
import { api } from "../session.js";

const { MILESTONES, BASELINES } = TREND_WORDS;
const ALL = "/v1/patients/{patient_id}/milestones";
const ONE = "/v1/patients/{patient_id}/milestones/{milestone_id}";

/** @param {Api.Milestone} milestone */
export const noonOf = ({ day }) => Date.parse(`${day}T12:00:00Z`);
/** @param {Api.Milestone} milestone */
export const milestoneText = ({ kind, day }) => `${MILESTONES[kind]}, ${birthDay(day)}`;

const LABELS = { kind: "What", day: "Date", note: "Note", baseline: "Baseline" };

/** @param {Api.NewMilestone} [old] */
const fields = (old) => [
  select(LABELS.kind, "kind", Object.entries(MILESTONES), { value: old?.kind }),
  input(LABELS.day, "day", { type: "date", value: old?.day }),
  input(LABELS.note, "note", {
    required: false,
    maxlength: 200,
    value: old?.note,
    hint: "Optional. It is printed in the progress report.",
  }),
  select(LABELS.baseline, "baseline", [["", "Leave it as it is"], ...Object.entries(BASELINES)], {
    value: old?.baseline ?? "",
    hint: "Later visits are compared with up to three, and with nothing before those.",
  }),
];

/** @param {HTMLFormElement} form */
function read(form) {
  const values = Object.fromEntries(new FormData(form));
  return /** @type {Api.NewMilestone} */ ({ ...values, baseline: values.baseline || null });
}

/**
 * @param {string} patientId
 * @param {Api.Milestone[]} milestones
 * @param {() => unknown} changed
 */
export function milestonesCard(patientId, milestones, changed) {
  const path = { patient_id: patientId };

  const add = () =>
    ask("Add a milestone", {
      fields: fields(),
      action: "Save",
      submit: (_, form) => api.post(ALL, { path, json: read(form) }).then(changed),
    });

  /** @param {Api.Milestone} shown */
  const change = (shown) =>
    edit("Change the milestone", {
      shown,
      labels: LABELS,
      fields,
      read,
      save: (json) => api.put(ONE, { path: { ...path, milestone_id: shown.id }, json }).then(changed),
      async latest() {
        const now = (await api.get(ALL, { path })).items.find(({ id }) => id === shown.id);
        if (!now) throw new Error("Not saved, as this milestone has been removed.");
        return now;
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
        button("Change", () => change(milestone), "quiet"),
        button("Remove", () => remove(milestone), "quiet"),
      ),
    );

  return cardWith(
    "Milestones",
    button("Add a milestone", add),
    milestones.length
      ? h("ul.rows", milestones.map(row))
      : h("p.hint", "Surgery and therapy show on the charts, and can set the baseline."),
  );
}

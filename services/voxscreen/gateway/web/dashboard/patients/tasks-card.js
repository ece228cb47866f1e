// What a patient is asked to record, at home and in the clinic.

import { PHONE_TASKS } from "../../rules.js";
import { button, h } from "../../shared/dom.js";
import { FieldError } from "../../shared/faults.js";
import { ask } from "../../shared/forms.js";
import { cardWith } from "../parts.js";
import { api } from "../session.js";

/** @type {Record<Sitting.Task, string>} */
const LABELS = { voice: "Held vowel", speech: "Read sentences", phonation: "Longest phonation" };

/**
 * @param {Api.PatientWithTeam} patient
 * @param {Dashboard.Redraw} redraw
 */
export function tasksCard(patient, redraw) {
  /** @param {Sitting.Task} task */
  const choice = (task) =>
    h(
      "label.choice",
      h("input", { type: "checkbox", name: task, checked: patient.tasks.includes(task) }),
      LABELS[task],
    );
  const choose = () =>
    ask("Choose the tasks", {
      fields: [
        h("div.choices", PHONE_TASKS.map(choice)),
        h(
          "p.hint",
          "AVQI and ABI need both the vowel and the sentences. The longest phonation is only timed.",
        ),
      ],
      action: "Save",
      async submit(values) {
        const tasks = PHONE_TASKS.filter((task) => values[task]);
        if (!tasks.length) throw new FieldError(PHONE_TASKS[0], "Choose at least one task.");
        await api.put("/v1/patients/{patient_id}/tasks", {
          path: { patient_id: patient.id },
          json: { tasks },
        });
        await redraw();
      },
    });
  return cardWith(
    "Tasks",
    button("Choose the tasks", choose),
    h(
      "ol",
      patient.tasks.map((task) => h("li", LABELS[task])),
    ),
  );
}

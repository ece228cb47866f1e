// One patient: their trends, assessments, devices, tasks, care team and data.

import { button, h, named } from "../../shared/dom.js";
import { ask, input } from "../../shared/forms.js";
import { referenceOf } from "../admin/audit-view.js";
import { merge, namesakeNotice, withdrawnCard } from "../corrections/patient-mending.js";
import { listing } from "../listing.js";
import { card, download, empty, pageHead, toast } from "../parts.js";
import { api } from "../session.js";
import { assessmentTable } from "../standing.js";
import { trendParts } from "../trends/trend-card.js";
import { careTeamCard } from "./care-team-card.js";
import { uploadInClinic } from "./clinic-upload.js";
import { aboutPatient, correctDetails } from "./details.js";
import { deviceParts } from "./devices-card.js";
import { followMerge, losePatient, watchPatient } from "./losing.js";
import { scheduleCard } from "./schedule-card.js";
import { tasksCard } from "./tasks-card.js";

/** @param {Api.Patient} patient */
const erase = (patient) =>
  ask("Erase this patient?", {
    fields: [
      h(
        "p",
        "This removes ",
        h("strong", named(patient.name)),
        " with every recording, assessment, review and device. It cannot be undone. The audit trail keeps only ids.",
      ),
      input("Type ERASE to confirm", "word", { pattern: " *[Ee][Rr][Aa][Ss][Ee] *" }),
    ],
    action: "Erase for good",
    look: "destructive",
    async submit(_, __, closed) {
      await api.delete("/v1/patients/{patient_id}", { path: { patient_id: patient.id } });
      losePatient(patient.id);
      toast("The patient has been erased.");
      if (!closed.aborted) location.hash = "#/patients";
    },
  });

/**
 * @param {Api.Patient} patient
 * @param {Dashboard.Redraw} redraw
 */
const dataCard = (patient, redraw) =>
  card(
    "The patient’s data",
    h("p.hint", "The export is fit to give to the patient: it has no private notes and nothing withdrawn."),
    h(
      "p.hint",
      "An admin finds their audit trail by the reference ",
      h("code", referenceOf(patient.id)),
      ".",
    ),
    h(
      "div.actions",
      download("Export their record", `patient-${patient.id}.zip`, () =>
        api.file("/v1/patients/{patient_id}/export.zip", { path: { patient_id: patient.id } }),
      ),
      h("a.button", { href: `#/patients/${patient.id}/audit` }, "Audit trail"),
      button("Merge a duplicate…", () => merge(patient, redraw), "quiet"),
      button("Erase this patient…", () => erase(patient), "quiet"),
    ),
  );

/**
 * @param {Dashboard.Page} page
 * @param {string} id
 */
export async function patientView(page, id) {
  const { user, signal, redraw } = page;
  const path = { patient_id: id };
  const [patient, trend] = await Promise.all([
    api.get("/v1/patients/{patient_id}", { path }),
    trendParts(id, signal),
  ]).catch((problem) => {
    followMerge(problem, signal);
    throw problem;
  });
  const assessments = listing({
    route: "/v1/assessments",
    query: { patient_id: id, order: "newest" },
    limit: 10,
    signal,
    render: (entries) => (entries.length ? assessmentTable(entries) : empty("No recordings yet.")),
  });

  const [devices, schedule, namesakes, withdrawn] = await Promise.all([
    deviceParts(patient),
    scheduleCard(patient, signal),
    namesakeNotice(patient, redraw),
    withdrawnCard(patient),
    assessments.ready,
  ]);
  watchPatient(id, page);
  return [
    pageHead(
      named(patient.name),
      aboutPatient(patient),
      button("Correct the details", () => correctDetails(patient, redraw)),
      button("Upload a recording", () => uploadInClinic(patient)),
      h("a.button.primary", { href: `#/patients/${id}/record` }, "Record a sitting"),
    ),
    devices.consent,
    trend.alarm,
    namesakes,
    h(
      "div.columns",
      h("div.stack", trend.card, card("Assessments", assessments.element), withdrawn),
      h(
        "div.stack.aside",
        schedule,
        trend.milestones,
        devices.card,
        tasksCard(patient, redraw),
        careTeamCard(patient, { user, redraw }),
        dataCard(patient, redraw),
      ),
    ),
  ];
}

// One patient: their trends, assessments, devices, care team and data.

import { button, fill, h, named } from "../shared/dom.js";
import { ask, input } from "../shared/forms.js";
import { birthDay } from "../shared/time.js";
import { modelNamed } from "./assessment-view.js";
import { careTeamCard } from "./care-team-card.js";
import { uploadInClinic } from "./clinic-upload.js";
import { devicesCard } from "./devices-card.js";
import { listing } from "./listing.js";
import { card, download, empty, pageHead, showFailure, toast } from "./parts.js";
import { patientFields } from "./patients-view.js";
import { api } from "./session.js";
import { assessmentTable } from "./standing.js";
import { trendCard, worseningNotice } from "./trend-card.js";

const erase = (patient, path) =>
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
    async submit() {
      await api.delete(path);
      toast("The patient has been erased.");
      location.hash = "#/patients";
    },
  });

const dataCard = (patient, path) =>
  card(
    "The patient’s data",
    h(
      "div.actions",
      download("Export everything", `${path}/export.zip`, `patient-${patient.id}.zip`),
      h("a.button", { href: `#/patients/${patient.id}/audit` }, "Audit trail"),
      button("Erase this patient…", () => erase(patient, path), "quiet"),
    ),
  );

export async function patientView({ user, signal, redraw }, id) {
  const path = `/v1/patients/${id}`;
  const [patient, firstTrend] = await Promise.all([api.get(path), api.get(`${path}/trend`)]);
  const [worsening, trends] = [h("div"), h("div")];

  async function showTrend(trend) {
    const model = await modelNamed(trend.points.findLast((point) => point.model_version)?.model_version);
    fill(worsening, worseningNotice(trend, model));
    fill(trends, trendCard(trend, model));
  }

  const assessments = listing({
    path: "/v1/assessments",
    query: { patient_id: id },
    limit: 10,
    signal,
    render(entries) {
      // A list that has changed since it was first drawn means that the trend has too.
      if (assessments.element.isConnected) api.get(`${path}/trend`).then(showTrend).catch(showFailure);
      return entries.length ? assessmentTable(entries) : empty("No recordings yet.");
    },
  });
  const correct = () =>
    ask("Correct the details", {
      fields: patientFields(patient),
      action: "Save",
      submit: (details) => api.put(path, details).then(redraw),
    });

  const [devices] = await Promise.all([devicesCard(patient), showTrend(firstTrend), assessments.ready]);
  return [
    pageHead(
      named(patient.name),
      `Born ${birthDay(patient.birth_date)}, ${patient.sex}`,
      button("Correct the details", correct),
      button("Upload a recording", () => uploadInClinic(patient), "primary"),
    ),
    worsening,
    h(
      "div.columns",
      h("div.stack", trends, card("Assessments", assessments.element)),
      h("div.stack", devices, careTeamCard(patient, { user, redraw }), dataCard(patient, path)),
    ),
  ];
}

// The clinician's patients, and enrolling one.

import { button, h, named } from "../../shared/dom.js";
import { ask, input, select } from "../../shared/forms.js";
import { birthDay, dayOf } from "../../shared/time.js";
import { listing, searchField } from "../listing.js";
import { empty, pageHead, table } from "../parts.js";
import { api } from "../session.js";

/** @type {Ui.Choice[]} */
const SEXES = [
  ["", "Choose"],
  ["female", "Female"],
  ["male", "Male"],
  ["other", "Other"],
  ["unknown", "Unknown"],
];

/** @param {Partial<Api.Patient>} patient */
export const patientFields = (patient = {}) => [
  input("Name", "name", { value: patient.name, maxlength: 200 }),
  input("Date of birth", "birth_date", {
    type: "date",
    value: patient.birth_date,
    min: "1900-01-01",
    max: "9999-12-31",
  }),
  select("Sex", "sex", SEXES, {
    value: patient.sex,
    required: true,
    hint: "It chooses the reference ranges. Neither sex nor age changes the score.",
  }),
];

const enrol = () =>
  ask("Enrol a patient", {
    fields: patientFields(),
    action: "Enrol",
    /** @param {Api.PatientDetails} details */
    async submit(details, _, closed) {
      const { id } = await api.post("/v1/patients", { json: details });
      if (!closed.aborted) location.hash = `#/patients/${id}`;
    },
  });

/** @param {Api.Patient} patient */
const row = (patient) => [
  h("a.row-link", { href: `#/patients/${patient.id}` }, named(patient.name)),
  birthDay(patient.birth_date),
  patient.sex,
  dayOf(patient.created_at),
];

/** @param {Dashboard.Page} page */
export async function patientsView({ signal }) {
  const query = { q: "" };
  const list = listing({
    route: "/v1/patients",
    query,
    signal,
    render: (patients) =>
      patients.length
        ? table(["Name", "Born", "Sex", "Enrolled"], patients.map(row))
        : empty(query.q ? "No patient of yours has this name." : "You have no patients yet."),
  });
  await list.ready;
  return [
    pageHead("Patients", "Everyone whose care team you are in.", button("Enrol a patient", enrol, "primary")),
    h("div.card", h("div.filters", searchField(query, list.restart)), list.element),
  ];
}

// The clinician's patients, and enrolling one.

import { button, h, named } from "../../shared/dom.js";
import { birthDay, dayOf } from "../../shared/time.js";
import { listing, searchField } from "../listing.js";
import { empty, pageHead, table } from "../parts.js";
import { enrol, identifiersOf } from "./details.js";

/** @param {Api.Patient} patient */
const row = (patient) => [
  h("a.row-link", { href: `#/patients/${patient.id}` }, named(patient.name)),
  identifiersOf(patient),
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
        ? table(["Name", "Identifiers", "Born", "Sex", "Enrolled"], patients.map(row))
        : empty(query.q ? "No patient of yours has this name or number." : "You have no patients yet."),
  });
  await list.ready;
  return [
    pageHead("Patients", "Everyone whose care team you are in.", button("Enrol a patient", enrol, "primary")),
    h("div.card", h("div.filters", searchField(query, list.restart)), list.element),
  ];
}

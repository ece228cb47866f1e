// A patient's name, birth date, sex and identifiers: showing, entering and correcting them.

import { button, fill, h, named, notice } from "../../shared/dom.js";
import { FieldError } from "../../shared/faults.js";
import { ask, input, select, valuesOf } from "../../shared/forms.js";
import { birthDay, dayOf } from "../../shared/time.js";
import { edit } from "../corrections/editing.js";
import { api } from "../session.js";

/** @typedef {Pick<Api.Patient, "name" | "birth_date" | "sex" | "identifiers">} Details */

/** @type {Ui.Choice[]} */
const SEXES = [
  ["", "Choose"],
  ["female", "Female"],
  ["male", "Male"],
  ["other", "Other"],
  ["unknown", "Unknown"],
];
const LABELS = { name: "Name", birth_date: "Date of birth", sex: "Sex", identifiers: "Identifiers" };
// A clinic gives nearly every patient a number of one system.
const USUAL_SYSTEM = "identifier-system";

/** @param {Api.Patient} patient */
export const identifiersOf = ({ identifiers }) =>
  identifiers.map(({ system, value }, index) => [
    index > 0 && " · ",
    h("span.identifier", named(system), " ", h("strong", named(value))),
  ]);

/** @param {Api.Patient} patient */
export const aboutPatient = (patient) => [
  `Born ${birthDay(patient.birth_date)}, ${patient.sex}`,
  patient.identifiers.length > 0 && [" · ", identifiersOf(patient)],
];

/** @param {Api.Patient[]} namesakes */
export const namesakeList = (namesakes) =>
  h(
    "ul",
    namesakes.map((other) =>
      h(
        "li",
        h("a", { href: `#/patients/${other.id}` }, named(other.name)),
        `, enrolled ${dayOf(other.created_at)} `,
        identifiersOf(other),
      ),
    ),
  );

/** @param {Pick<Details, "name" | "birth_date">} details */
export const namesakesOf = async ({ name, birth_date }) =>
  (await api.get("/v1/patients/namesakes", { query: { name, birth_date } })).items;

/** @param {Api.Identifier[]} identifiers */
function identifierFields(identifiers) {
  const rows = h("div.stack");
  const optional = { required: false, maxlength: 200 };
  /** @param {Api.Identifier} identifier */
  function add({ system, value }) {
    const row = h(
      "div.identifier-fields",
      input("Record number", "value", { ...optional, value }),
      input("Its system", "system", { ...optional, value: system }),
    );
    rows.append(row);
    return row;
  }
  for (const identifier of identifiers) add(identifier);
  if (!identifiers.length) add({ system: localStorage.getItem(USUAL_SYSTEM) ?? "MRN", value: "" });
  return [
    rows,
    h(
      "p.hint",
      "Optional. The system is a label, or the URI that your health record uses. Empty a number to remove it. ",
      button("Add another", () => add({ system: "", value: "" }).querySelector("input")?.focus(), "quiet"),
    ),
  ];
}

/** @param {Partial<Details>} patient */
const fields = (patient = {}) => [
  input(LABELS.name, "name", { value: patient.name, maxlength: 200 }),
  input(LABELS.birth_date, "birth_date", {
    type: "date",
    value: patient.birth_date,
    min: "1900-01-01",
    max: "9999-12-31",
  }),
  select(LABELS.sex, "sex", SEXES, {
    value: patient.sex,
    required: true,
    hint: "It chooses the reference ranges. Neither sex nor age changes the score.",
  }),
  identifierFields(patient.identifiers ?? []),
];

/**
 * @param {HTMLFormElement} form
 * @returns {Details}
 */
function read(form) {
  const { name, birth_date, sex } = valuesOf(form);
  const [systems, values] = ["system", "value"].map((part) =>
    new FormData(form).getAll(part).map((text) => String(text).trim()),
  );
  const identifiers = values.flatMap((value, row) => (value ? { system: systems[row], value } : []));
  const lacking = values.findIndex((value, row) => value && !systems[row]);
  if (lacking >= 0)
    throw new FieldError(`identifiers.${lacking}.system`, "Give this record number its system.");
  if (!name.trim()) throw new FieldError("name", "Fill this in.");
  return { name, birth_date, sex: /** @type {Details["sex"]} */ (sex), identifiers };
}

export function enrol() {
  const warning = h("div", { role: "alert" });
  let [warnedOf, cleared] = ["", ""];
  ask("Enrol a patient", {
    fields: [fields(), warning],
    action: "Enrol",
    async submit(values, form, closed) {
      const details = read(form);
      const person = `${details.name} ${details.birth_date}`;
      // After a lost reply, the namesake would be this very patient.
      if (cleared !== person && !(values.different && warnedOf === person)) {
        const namesakes = await namesakesOf(details);
        warnedOf = person;
        fill(warning, namesakes.length > 0 && namesakeWarning(namesakes));
        if (namesakes.length)
          throw new Error("Not enrolled yet. Open that patient, or say that this is another.");
      }
      cleared = person;
      closed.throwIfAborted();
      const { id, identifiers } = await api.post("/v1/patients", { json: details });
      if (identifiers.length) localStorage.setItem(USUAL_SYSTEM, details.identifiers[0].system);
      if (!closed.aborted) location.hash = `#/patients/${id}`;
    },
  });
}

/** @param {Api.Patient[]} namesakes */
const namesakeWarning = (namesakes) =>
  notice(
    "warning",
    h("strong", "You already have a patient with this name and date of birth."),
    namesakeList(namesakes),
    h("label.choice", h("input", { type: "checkbox", name: "different" }), "This is a different person"),
  );

/**
 * @param {Api.Patient} patient
 * @param {Dashboard.Redraw} redraw
 */
export function correctDetails(patient, redraw) {
  const path = { patient_id: patient.id };
  edit("Correct the details", {
    shown: /** @type {Details & {version: number}} */ (patient),
    labels: LABELS,
    fields,
    read,
    save: (json) => api.put("/v1/patients/{patient_id}", { path, json }).then(redraw),
    latest: () => api.get("/v1/patients/{patient_id}", { path }),
  });
}

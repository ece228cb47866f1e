// Who read or changed what: one patient's trail for their care team, and the whole trail for an admin.

import { h, named } from "../../shared/dom.js";
import { input, select } from "../../shared/forms.js";
import { momentOf } from "../../shared/time.js";
import { listing } from "../listing.js";
import { empty, pageHead, table } from "../parts.js";
import { watchPatient } from "../patients/losing.js";
import { api } from "../session.js";

/** @type {Partial<Record<Api.AuditEntry["actor_kind"], string>>} */
const ACTORS = { phone: "A phone", egg: "An EGG machine", operator: "The operator" };
const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** @param {Api.AuditEntry} entry */
const cells = (entry) => [
  momentOf(entry.created_at),
  entry.actor_name ? named(entry.actor_name) : (ACTORS[entry.actor_kind] ?? entry.actor_kind),
  [entry.action.replaceAll("_", " "), entry.subject_name && [": ", named(entry.subject_name)]],
];

/**
 * @param {Api.AuditEntry[]} entries
 * @param {string} last
 * @param {(entry: Api.AuditEntry) => string | false | null} idOf
 */
function trail(entries, last, idOf) {
  const rows = entries.map((entry) => [...cells(entry), idOf(entry) && h("code", idOf(entry))]);
  return entries.length ? table(["When", "Who", "What", last], rows) : empty("No entries.");
}

/**
 * @param {Dashboard.Page} page
 * @param {string} id
 */
export async function patientAuditView(page, id) {
  const path = { patient_id: id };
  const patient = await api.get("/v1/patients/{patient_id}", { path });
  const list = listing({
    route: "/v1/patients/{patient_id}/audit",
    path,
    limit: 50,
    render: (entries) =>
      trail(entries, "Assessment or device", (entry) => !entry.subject_name && entry.subject_id),
  });
  await list.ready;
  watchPatient(id, page);
  return [
    pageHead(
      ["Audit trail of ", named(patient.name)],
      "Newest first. Reads of the same thing within five minutes are one entry.",
      h("a.button", { href: `#/patients/${id}` }, "Back to the patient"),
    ),
    h("div.card", list.element),
  ];
}

export async function auditView() {
  const query = { patient_id: "", actor_id: "" };
  const list = listing({
    route: "/v1/audit",
    query,
    limit: 50,
    render: (entries) => trail(entries, "Patient", (entry) => entry.patient_id),
  });
  /** @type {Ui.Choice[]} */
  const users = (await api.get("/v1/users")).items.map((user) => [user.id, `${user.name} (${user.email})`]);

  /** @param {{target: {name: keyof typeof query, value: string}}} event */
  function oninput({ target }) {
    const value = target.value.trim();
    if (value && !ID.test(value)) return;
    query[target.name] = value;
    list.restart();
  }

  await list.ready;
  return [
    pageHead("Audit trail", "Newest first. Patients appear only as ids."),
    h(
      "div.card",
      h(
        "div.filters",
        input("Patient’s whole id", "patient_id", { required: false, oninput }),
        select("Who", "actor_id", [["", "Anyone"], ...users], { oninput }),
      ),
      list.element,
    ),
  ];
}

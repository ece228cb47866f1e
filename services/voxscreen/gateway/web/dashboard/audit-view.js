// Who read or changed what: one patient's trail for their care team, and the whole trail for an admin.

import { h, named } from "../shared/dom.js";
import { input, select } from "../shared/forms.js";
import { momentOf } from "../shared/time.js";
import { listing } from "./listing.js";
import { empty, pageHead, table } from "./parts.js";
import { api } from "./session.js";

const ACTORS = { phone: "A phone", egg: "An EGG machine", operator: "The operator" };
const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const cells = (entry) => [
  momentOf(entry.created_at),
  entry.actor_name ? named(entry.actor_name) : (ACTORS[entry.actor_kind] ?? entry.actor_kind),
  [entry.action.replaceAll("_", " "), entry.subject_name && [": ", named(entry.subject_name)]],
];

function trail(path, query, last, lastCell) {
  const row = (entry) => [...cells(entry), lastCell(entry)];
  const render = (entries) =>
    entries.length ? table(["When", "Who", "What", last], entries.map(row)) : empty("No entries.");
  return listing({ path, query, limit: 50, render });
}

export async function patientAuditView(_, id) {
  const patient = await api.get(`/v1/patients/${id}`);
  const subject = (entry) => !entry.subject_name && entry.subject_id && h("code", entry.subject_id);
  const list = trail(`/v1/patients/${id}/audit`, {}, "Assessment or device", subject);
  await list.ready;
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
  const query = {};
  const list = trail(
    "/v1/audit",
    query,
    "Patient",
    (entry) => entry.patient_id && h("code", entry.patient_id),
  );
  const users = (await api.get("/v1/users")).items.map((user) => [user.id, `${user.name} (${user.email})`]);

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

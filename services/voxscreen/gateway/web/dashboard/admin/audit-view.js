// Who read or changed what: one patient's trail for their care team, and the whole trail for an admin.

import { REFERENCE_LENGTH } from "../../rules.js";
import { button, h, named } from "../../shared/dom.js";
import { input, select, valuesOf } from "../../shared/forms.js";
import { momentOf } from "../../shared/time.js";
import { listing } from "../listing.js";
import { badge, download, empty, pageHead, table } from "../parts.js";
import { watchPatient } from "../patients/losing.js";
import { api } from "../session.js";

/** @type {Partial<Record<Api.AuditEntry["actor_kind"], string>>} */
const KINDS = {
  phone: "A phone",
  egg: "An EGG machine",
  service_client: "A program",
  operator: "The operator",
  nobody: "An unknown address",
};
const TYPING_MS = 300;

/** @param {string} patientId */
export const referenceOf = (patientId) => patientId.slice(0, REFERENCE_LENGTH);

/** @param {string} action */
const inPlainWords = (action) => action.replaceAll("_", " ");

/** @param {Api.AuditEntry} entry */
function who({ actor_name: name, actor_email: email, actor_kind: kind }) {
  const what = KINDS[kind] ?? inPlainWords(kind);
  return name ? [named(name), h("p.hint", email && [named(email), ", "], what)] : what;
}

/** @param {Api.AuditEntry} entry */
const what = ({ action, subject_name: name, subject_email: email }) => [
  /refused|failed_/.test(action) ? badge("warning", inPlainWords(action)) : inPlainWords(action),
  name && [": ", named(name)],
  email && h("p.hint", named(email)),
];

/**
 * @param {Api.AuditEntry[]} entries
 * @param {string} last
 * @param {(entry: Api.AuditEntry) => Ui.Child} lastCell
 */
function trail(entries, last, lastCell) {
  const rows = entries.map((entry) => [momentOf(entry.created_at), who(entry), what(entry), lastCell(entry)]);
  return entries.length ? table(["When", "Who", "What", last], rows) : empty("No entries.");
}

/**
 * Where a day begins on the reader's own clock, as the times beside the entries are shown on it.
 * @param {string} day
 */
function startOf(day, daysLater = 0) {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return Number.isNaN(start.getTime()) ? "" : start.toISOString();
}

/**
 * Keeps `query` as the fields are.
 * @param {object} query
 * @param {string[]} actions
 * @param {() => unknown} onChange
 * @param {...Ui.Child} more
 */
function filters(query, actions, onChange, ...more) {
  let timer = 0;

  function oninput() {
    const { from, to, lists, ...plain } = valuesOf(element);
    Object.assign(query, plain, { since: startOf(from), until: startOf(to, 1), lists: Boolean(lists) });
    clearTimeout(timer);
    timer = setTimeout(onChange, TYPING_MS);
  }

  /** @type {Ui.Choice[]} */
  const options = actions.map((action) => [action, inPlainWords(action)]);
  const day = { type: "date", required: false, max: "9998-12-31" };
  /** @type {HTMLFormElement} */
  const element = h(
    "form.audit-filters",
    { oninput, onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    more,
    select("What", "action", [["", "Anything"], ...options]),
    input("From", "from", day),
    input("To", "to", day),
    h("label.choice", h("input", { type: "checkbox", name: "lists" }), "Include “see in list”"),
  );
  return element;
}

/**
 * @param {Dashboard.Page} page
 * @param {string} id
 */
export async function patientAuditView(page, id) {
  const [path, query] = [{ patient_id: id }, { lists: false }];
  const route = "/v1/patients/{patient_id}/audit";
  const patient = await api.get("/v1/patients/{patient_id}", { path });
  const list = listing({
    route,
    path,
    query,
    limit: 50,
    render: (entries) =>
      trail(
        entries,
        "Assessment or device",
        (entry) => !entry.subject_name && entry.subject_id && h("code", entry.subject_id),
      ),
  });
  const [{ actions }] = await Promise.all([api.get(route, { path, query: { limit: 1 } }), list.ready]);
  watchPatient(id, page);
  return [
    pageHead(
      ["Audit trail of ", named(patient.name)],
      [
        "Newest first. Reads of the same thing within five minutes are one entry. An admin finds this trail by the reference ",
        h("code", referenceOf(id)),
        ".",
      ],
      download("Export as CSV", `audit-${referenceOf(id)}.csv`, () =>
        api.file("/v1/patients/{patient_id}/audit.csv", { path, query }),
      ),
      h("a.button", { href: `#/patients/${id}` }, "Back to the patient"),
    ),
    h("div.card", filters(query, actions, list.restart), list.element),
  ];
}

export async function auditView() {
  const query = { lists: false };

  /** @param {string} patientId */
  function narrowTo(patientId) {
    const field = /** @type {HTMLInputElement} */ (reference.querySelector("input"));
    field.value = patientId;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    field.focus();
  }

  /** @param {Api.AuditEntry} entry */
  const patientCell = ({ patient_id: id }) =>
    id && button(h("code", referenceOf(id)), () => narrowTo(id), "quiet");
  const list = listing({
    route: "/v1/audit",
    query,
    limit: 50,
    render: (entries) => trail(entries, "Patient", patientCell),
  });
  const [{ items }, { actions }] = await Promise.all([
    api.get("/v1/users"),
    api.get("/v1/audit", { query: { limit: 1 } }),
    list.ready,
  ]);
  /** @type {Ui.Choice[]} */
  const users = items.map((user) => [user.id, `${user.name} (${user.email})`]);
  const reference = input("Patient’s reference", "reference", { required: false, spellcheck: "false" });
  const actor = select("Who", "actor_id", [["", "Anyone"], ...users]);
  return [
    pageHead(
      "Audit trail",
      "Newest first. Patients appear only by a reference, which their care team finds on the patient’s page.",
      download("Export as CSV", "audit.csv", () => api.file("/v1/audit.csv", { query })),
    ),
    h("div.card", filters(query, actions, list.restart, reference, actor), list.element),
  ];
}

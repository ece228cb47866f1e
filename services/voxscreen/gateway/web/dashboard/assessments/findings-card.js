// What the clinician found for themselves. None of it is sent to the patient.

import { MOST_VHI_10, RATINGS } from "../../rules.js";
import { button, fill, h, named, paragraphs } from "../../shared/dom.js";
import { field, input, select, valuesOf } from "../../shared/forms.js";
import { momentOf } from "../../shared/time.js";
import { edit } from "../corrections/editing.js";
import { badge, cardWith, toast } from "../parts.js";
import { api } from "../session.js";
import { OUTCOMES } from "../standing.js";

/** @typedef {Omit<Api.Findings, "version" | "clinician_id" | "clinician_name" | "created_at">} Found */
/** @typedef {Record<string, number | null>} Ratings */

const LABELS = {
  diagnoses: "Diagnoses",
  laryngoscopy: "Laryngoscopy",
  confirmed: "The examination showed",
  grbas: "GRBAS",
  cape_v: "CAPE-V",
  vhi_10: "VHI-10 total",
  note: "Private note",
  after_score: "Made after seeing the score",
};
/** @type {Ui.Choice[]} */
const SHOWED = [
  ["", "No examination, or no clear result"],
  ["healthy", "A healthy voice"],
  ["pathological", "A disorder"],
];

/** @param {string | undefined} text */
const number = (text) => (text ? Number(text) : null);

/**
 * @param {Record<string, string | undefined>} values
 * @returns {Found}
 */
function foundIn(values) {
  const [grbas, capeV] = RATINGS.map(({ name, scales }) =>
    Object.fromEntries(Object.keys(scales).map((scale) => [scale, number(values[`${name}.${scale}`])])),
  );
  return {
    diagnoses: (values.diagnoses ?? "").split(/[\n;]/).flatMap((line) => line.trim() || []),
    laryngoscopy: values.laryngoscopy ?? "",
    confirmed: /** @type {Found["confirmed"]} */ (values.confirmed || null),
    grbas: /** @type {Found["grbas"]} */ (grbas),
    cape_v: /** @type {Found["cape_v"]} */ (capeV),
    vhi_10: number(values.vhi_10),
    note: values.note ?? "",
    after_score: !values.before_score,
  };
}

/** @param {Found} found */
function fields(found) {
  /** @type {(name: "diagnoses" | "laryngoscopy" | "note", value: string, hint?: string) => Node} */
  const text = (name, value, hint) =>
    field(LABELS[name], h("textarea", { name, rows: 2, maxlength: 10_000, dir: "auto" }, value), hint);
  const numeric = { type: "number", required: false, min: 0 };
  const blind = h("input", { type: "checkbox", name: "before_score", checked: !found.after_score });
  const labels = h(
    "div.stack",
    // What was true of the earlier findings must be said afresh of changed ones.
    { oninput: () => (blind.checked = false) },
    text("diagnoses", found.diagnoses.join("\n"), "One to a line."),
    text("laryngoscopy", found.laryngoscopy),
    select(LABELS.confirmed, "confirmed", SHOWED, {
      value: found.confirmed ?? "",
      hint: "In a training export, this takes the place of the review’s verdict.",
    }),
    RATINGS.map(({ name, label, scales, most }) =>
      h(
        "fieldset",
        h("legend", `${label}, from 0 to ${most}`),
        h(
          "div.ratings",
          Object.entries(scales).map(([scale, title]) =>
            input(title, `${name}.${scale}`, {
              ...numeric,
              max: most,
              step: name === "grbas" ? 1 : "any",
              value: /** @type {Ratings} */ (found[name])[scale],
            }),
          ),
        ),
      ),
    ),
    input(LABELS.vhi_10, "vhi_10", { ...numeric, max: MOST_VHI_10, value: found.vhi_10 }),
  );
  return [
    labels,
    h("label.choice", blind, "These were made without knowing voxscreen’s result"),
    text("note", found.note, "For the care team. The patient never sees it."),
  ];
}

/** @param {Api.Findings} found */
function summary(found) {
  /** @type {(label: string, content: Ui.Child) => Ui.Child} */
  const entry = (label, content) => content && h("div", h("dt", label), h("dd", content));
  const ratings = RATINGS.map(({ name, label, scales }) => {
    const given = /** @type {Ratings} */ (found[name]);
    const rated = Object.entries(scales).filter(([scale]) => given[scale] !== null);
    return entry(label, rated.map(([scale, title]) => `${title}\u00a0${given[scale]}`).join(", "));
  });
  return h(
    "div.review",
    h(
      "dl.findings",
      entry(LABELS.diagnoses, found.diagnoses.length > 0 && paragraphs(found.diagnoses.join("\n"))),
      entry(LABELS.laryngoscopy, found.laryngoscopy && paragraphs(found.laryngoscopy)),
      entry("Confirmed by examination", found.confirmed && badge(...OUTCOMES[found.confirmed])),
      ratings,
      entry(LABELS.vhi_10, String(found.vhi_10 ?? "")),
      entry(LABELS.note, found.note && paragraphs(found.note)),
    ),
    h(
      "p.hint",
      named(found.clinician_name),
      `, ${momentOf(found.created_at)}`,
      !found.after_score && ". Made without knowing the result.",
    ),
  );
}

/**
 * Saving redraws this card alone, so the result is never swapped under its reader.
 * @param {Api.Assessment} assessment
 */
export function findingsCard(assessment) {
  const path = { assessment_id: assessment.id };
  const none = { ...foundIn({}), version: 0 };
  let { findings, earlier_findings: earlier } = assessment;

  async function latest() {
    ({ findings, earlier_findings: earlier } = await api.get("/v1/assessments/{assessment_id}", { path }));
    draw();
    // A colleague's word that they had not seen the result does not cover this user's changes.
    return { ...(findings ?? none), after_score: true };
  }

  /** @param {Found & {version: number}} json */
  async function save(json) {
    const saved = await api.put("/v1/assessments/{assessment_id}/findings", { path, json });
    if (findings && findings.version < saved.version) earlier = [...earlier, findings];
    findings = saved;
    draw();
    toast("The findings are saved.");
  }

  /** @param {HTMLFormElement} form */
  const read = (form) => foundIn(valuesOf(form));
  const change = button("", () =>
    edit("Your findings", { shown: findings ?? none, labels: LABELS, fields, read, save, latest }),
  );
  const content = h("div.stack");

  function draw() {
    // A move asks about them.
    assessment.findings = findings;
    fill(change, findings ? "Change the findings" : "Add findings");
    fill(
      content,
      findings ? summary(findings) : h("p.muted", "A diagnosis, laryngoscopy, ratings or a private note."),
      earlier.length > 0 && h("details", h("summary", "Earlier versions"), earlier.map(summary).reverse()),
    );
  }

  draw();
  if (assessment.withdrawn_at && !findings) return null;
  return cardWith("Findings", !assessment.withdrawn_at && change, content);
}

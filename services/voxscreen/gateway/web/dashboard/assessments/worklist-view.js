// The worklist: unreviewed and most worrying first.

import { h, named } from "../../shared/dom.js";
import { select } from "../../shared/forms.js";
import { birthDay } from "../../shared/time.js";
import { listing, searchField } from "../listing.js";
import { download, empty, pageHead } from "../parts.js";
import { api } from "../session.js";
import { assessmentTable, OUTCOMES } from "../standing.js";

/** @typedef {NonNullable<Api.OptionsFor<"GET", "/v1/exports/assessments.csv">["query"]>} Filters */
/** @typedef {Record<string, [label: string, filters: Filters]>} Choices */

// Kept in memory for the way back from an assessment. In the address, a searched name would enter the history.
const chosen = { show: "all", result: "any" };
/** @type {Filters} */
const query = {};

/** @type {Choices} */
const SHOW = {
  all: ["Everything", {}],
  unreviewed: ["To review", { reviewed: false }],
  worrying: ["Worrying and unreviewed", { worrying: true }],
  reviewed: ["Reviewed", { reviewed: true }],
};
/** @type {Choices} */
const RESULTS = {
  any: ["Any", {}],
  ...Object.fromEntries(
    Object.entries(OUTCOMES).map(([outcome, [, label]]) => [outcome, [label, { outcome }]]),
  ),
  failed: ["Failed", { status: "failed" }],
  pending: ["Analysing", { status: "pending" }],
};
const UNFILTERED = { reviewed: null, worrying: null, outcome: null, status: null };

/** @param {Api.WorklistEntry} entry */
const who = (entry) => [named(entry.patient_name), h("p.hint", `Born ${birthDay(entry.patient_birth_date)}`)];

/** @param {Api.WorklistEntry[]} entries */
function render(entries) {
  if (entries.length) return assessmentTable(entries, who);
  if (Object.values(query).some((value) => (value ?? "") !== ""))
    return empty("Nothing matches these filters.");
  return empty([
    "No recordings yet. Start by enrolling someone under ",
    h("a", { href: "#/patients" }, "Patients"),
    ".",
  ]);
}

/** @param {Dashboard.Page} page */
export async function worklistView({ signal }) {
  const list = listing({ route: "/v1/assessments", query, signal, render });

  /**
   * @param {string} label
   * @param {keyof typeof chosen} name
   * @param {Choices} options
   */
  function filter(label, name, options) {
    /** @param {Ui.FieldEvent} event */
    function onchange({ target }) {
      chosen[name] = target.value;
      Object.assign(query, UNFILTERED, SHOW[chosen.show][1], RESULTS[chosen.result][1]);
      list.restart();
    }
    /** @type {Ui.Choice[]} */
    const labelled = Object.entries(options).map(([value, [text]]) => [value, text]);
    return select(label, name, labelled, { value: chosen[name], onchange });
  }

  await list.ready;
  return [
    pageHead("Worklist", "Unreviewed and most worrying first. It updates by itself."),
    h(
      "div.card",
      h(
        "div.filters",
        searchField(query, list.restart),
        filter("Show", "show", SHOW),
        filter("Screening", "result", RESULTS),
      ),
      list.element,
    ),
    h(
      "div.actions",
      download("Export this list (CSV)", "assessments.csv", () =>
        api.file("/v1/exports/assessments.csv", { query }),
      ),
      download("Export reviewed recordings for training", "training.zip", () =>
        api.file("/v1/exports/training.zip"),
      ),
    ),
  ];
}

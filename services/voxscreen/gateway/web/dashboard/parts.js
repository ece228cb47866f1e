// The pieces that the dashboard's views are made of.

import { button, byId, fill, h, saveFile } from "../shared/dom.js";
import { inWords } from "../shared/faults.js";
import { LATE_OUTCOME } from "../shared/forms.js";

const TOAST_MS = 8000;
let toastTimer = 0;
let toastPage = "";

/** @param {Ui.Child} text */
export function toast(text, tone = "good") {
  const region = fill(byId("toast"), h("p", { class: tone }, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(region), TOAST_MS);
  // The caller may be about to open the page that it is meant for.
  queueMicrotask(() => (toastPage = location.hash));
}

// Over another patient's page, "The review is saved" would not be true. A failure stays, so that it is read.
window.addEventListener("hashchange", () => {
  if (location.hash !== toastPage) byId("toast").querySelector("p:not(.danger)")?.remove();
});

/** @param {unknown} error */
export const showFailure = (error) => toast(inWords(error), "danger");

window.addEventListener(LATE_OUTCOME, (event) => {
  const { title, error } = /** @type {CustomEvent<Ui.LateOutcome>} */ (event).detail;
  if (!error) toast(`${title}: too late to cancel. It has been done.`, "warning");
  else if (error instanceof DOMException && error.name === "AbortError")
    toast(`${title}: cancelled.`, "info");
  else toast(`${title}: ${inWords(error)}`, "danger");
});

/**
 * A button whose work takes a while and may fail.
 * @param {string} label
 * @param {() => unknown} work
 * @param {string} [look]
 */
export function action(label, work, look) {
  const element = button(label, run, look);
  async function run() {
    if (element.hasAttribute("aria-disabled")) return;
    element.setAttribute("aria-disabled", "true");
    try {
      await work();
    } catch (error) {
      showFailure(error);
    } finally {
      element.removeAttribute("aria-disabled");
    }
  }
  return element;
}

/**
 * File names hold ids, never names: they stay in the browser's list of downloads.
 * @param {string} label
 * @param {string} name
 * @param {() => Promise<Blob>} fetchIt
 * @param {string} [look]
 */
export const download = (label, name, fetchIt, look) =>
  action(label, async () => saveFile(await fetchIt(), name), look);

/**
 * @param {string} tone
 * @param {string} text
 */
export const badge = (tone, text) => h("span.badge", { class: tone }, text);

/**
 * @param {Ui.Child} title
 * @param {Ui.Child} detail
 * @param {...Ui.Child} actions
 */
export const pageHead = (title, detail, ...actions) =>
  h("div.page-head", h("div", h("h1", title), detail && h("p.hint", detail)), h("div.actions", actions));

/**
 * @param {string} title
 * @param {...Ui.Child} content
 */
export const card = (title, ...content) => h("section.card", h("h2", title), content);

/**
 * @param {string} title
 * @param {Ui.Child} controls
 * @param {...Ui.Child} content
 */
export const cardWith = (title, controls, ...content) =>
  h("section.card", h("div.card-head", h("h2", title), h("div.actions", controls)), content);

/**
 * On a phone each row becomes a block, where a cell shows its column's name.
 * @param {string[]} columns
 * @param {Ui.Child[][]} rows
 */
export function table(columns, rows) {
  /** @type {(content: Ui.Child, index: number) => Node} */
  const cell = (content, index) => h("td", { "data-column": columns[index] }, content);
  /** @param {string} name */
  const heading = (name) => h("th", { scope: "col" }, name || h("span.unseen", "Actions"));
  return h(
    "table",
    h("thead", h("tr", columns.map(heading))),
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}

/** @param {Ui.Child} text */
export const empty = (text) => h("p.empty", text);

/**
 * Something to copy, which is shown only once.
 * @param {string} text
 */
export const secret = (text) => h("p", h("code.secret", text));

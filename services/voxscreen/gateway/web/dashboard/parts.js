// The pieces that the dashboard's views are made of.

import { button, fill, h, saveFile } from "../shared/dom.js";
import { api } from "./session.js";

const TOAST_MS = 8000;
let toastTimer;

export function toast(text, tone = "good") {
  const region = fill(document.getElementById("toast"), h("p", { class: tone }, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(region), TOAST_MS);
}

export const showFailure = (error) => toast(error.message, "danger");

/** A button whose work takes a while and may fail. */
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

/** File names hold ids, never names: they stay in the browser's list of downloads. */
export const download = (label, path, name, { query, look } = {}) =>
  action(label, async () => saveFile(await api.file(path, query), name), look);

export const badge = (tone, text) => h("span.badge", { class: tone }, text);

export const pageHead = (title, detail, ...actions) =>
  h("div.page-head", h("div", h("h1", title), detail && h("p.hint", detail)), h("div.actions", actions));

export const card = (title, ...content) => h("section.card", h("h2", title), content);

export const cardWith = (title, controls, ...content) =>
  h("section.card", h("div.card-head", h("h2", title), h("div.actions", controls)), content);

/** On a phone each row becomes a block, where a cell shows its column's name. */
export function table(columns, rows) {
  const cell = (content, index) => h("td", { "data-column": columns[index] }, content);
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

export const empty = (text) => h("p.empty", text);

/** Something to copy, which is shown only once. */
export const secret = (text) => h("p", h("code.secret", text));

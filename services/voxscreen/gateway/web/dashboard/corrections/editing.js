// A form for something that a colleague may be changing at the same time. Neither's work is lost.

import { fill, h } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { hasCode } from "../../shared/http.js";
import { combine } from "./combining.js";

/** @type {(value: unknown) => string} */
const inWords = (value) =>
  value && typeof value === "object"
    ? Object.values(value)
        .map((part) => inWords(part) || "–")
        .join(", ")
    : String(value ?? "");

/**
 * @template {object} Values
 * @param {string} title
 * @param {{shown: Values & {version: number}, labels: Record<keyof Values, string>,
 *   fields: (values: Values) => Ui.Child, read: (form: HTMLFormElement) => Values,
 *   save: (values: Values & {version: number}) => Promise<unknown>,
 *   latest: () => Promise<Values & {version: number}>}} thing
 */
export function edit(title, { shown, labels, fields, read, save, latest }) {
  let seen = shown;
  const inputs = h("div.stack", fields(seen));
  return ask(title, {
    fields: inputs,
    action: "Save",
    async submit(_, form) {
      const typed = read(form);
      try {
        await save({ ...typed, version: seen.version });
      } catch (problem) {
        if (!hasCode(problem, "stale_details", "stale_findings")) throw problem;
        const now = await latest();
        const { combined, clashes } = combine(/** @type {Values} */ (seen), typed, now);
        seen = now;
        fill(inputs, fields(combined));
        const theirs = clashes.map(
          (name) => ` ${labels[name]}: yours would replace “${inWords(now[name])}”.`,
        );
        throw new Error(
          `Not saved, as this was changed after you opened it. The form now has those changes beside yours.${theirs.join("")} Check it, and save again.`,
        );
      }
    },
  });
}

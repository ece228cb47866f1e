// Showing what is wrong with a form at the field that it concerns.

import { h, messageOf } from "./dom.js";
import { Problem } from "./http.js";

let faultCount = 0;

/** For a check that a form makes by itself. `field` is the control's name. */
export class FieldError extends Error {
  /**
   * @param {string} field
   * @param {string} message
   */
  constructor(field, message) {
    super(message);
    this.faults = [{ field, message }];
  }
}

/** @param {unknown} error */
const faultsOf = (error) => (error instanceof Problem || error instanceof FieldError ? error.faults : []);

/** @param {Ui.Fault} fault */
function withItsName({ field, message }) {
  const name = field.replace(/\.\d+/g, "").replace(/[._]/g, " ");
  return name ? `${name[0].toUpperCase()}${name.slice(1)}: ${message}` : message;
}

/**
 * For where there is no field to show it at.
 * @param {unknown} error
 */
export const inWords = (error) => faultsOf(error).map(withItsName).join(" ") || messageOf(error);

/**
 * A control stands for the API's field that its `name` or its `data-field` gives, in whole or at any level.
 * A number in the field chooses among the controls of one name.
 * @param {HTMLFormElement} form
 * @param {string} field
 */
function controlFor(form, field) {
  const controls = /** @type {HTMLInputElement[]} */ ([...form.elements]).filter(
    (control) => control.type !== "hidden" && !control.disabled,
  );
  const row = Number(/\.(\d+)/.exec(field)?.[1] ?? 0);
  /** @param {HTMLInputElement[]} named */
  const chosen = (named) => named[row] ?? named[0];
  return [field, ...field.split(".").reverse()]
    .flatMap((name) => [
      chosen(controls.filter((control) => control.name === name)),
      controls.find((control) => control.dataset.field?.split(" ").includes(name)),
    ])
    .find(Boolean);
}

/**
 * @param {HTMLInputElement} control
 * @param {string} message
 * @param {AbortSignal} signal
 */
function mark(control, message, signal) {
  const note = h("p.fault", { id: `fault-${++faultCount}`, role: "alert" }, message);
  const place = control.closest(".field, fieldset");
  const described = control.getAttribute("aria-describedby");
  if (place?.matches(".field")) control.after(note);
  else if (place) place.append(note);
  else (control.closest("label") ?? control).after(note);
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", `${note.id} ${described ?? ""}`);
  control.closest("details")?.setAttribute("open", "");

  function unmark() {
    note.remove();
    control.removeAttribute("aria-invalid");
    if (described) control.setAttribute("aria-describedby", described);
    else control.removeAttribute("aria-describedby");
  }
  (place ?? control).addEventListener("input", unmark, { signal });
  signal.addEventListener("abort", unmark);
}

/**
 * Marks each field at fault until it is edited or `signal` aborts, and returns what is left to be said.
 * @param {HTMLFormElement} form
 * @param {unknown} error
 * @param {AbortSignal} signal
 */
export function showFaults(form, error, signal) {
  const faults = faultsOf(error);
  if (!faults.length) return messageOf(error);
  const placed = faults.map((fault) => ({ ...fault, control: controlFor(form, fault.field) }));
  for (const { control, message } of placed)
    if (control && !control.hasAttribute("aria-invalid")) mark(control, message, signal);
  placed.find(({ control }) => control)?.control?.focus();
  return placed.flatMap((fault) => (fault.control ? [] : withItsName(fault))).join(" ");
}

// Labelled fields, and forms that show why they failed and keep what was typed.

import { button, fill, h, notice } from "./dom.js";
import { showFaults } from "./faults.js";
import { say } from "./words.js";

/** An event on `window`, whose `detail` is a `Ui.LateOutcome`. */
export const LATE_OUTCOME = "lateoutcome";
let idCount = 0;

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string | false} [hint]
 */
export function field(label, control, hint) {
  control.id = `field-${++idCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("p.hint", { id: `${control.id}-hint` }, hint);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Ui.Attributes & {hint?: string | false}} [options]
 */
export const input = (label, name, { hint, ...attributes } = {}) =>
  field(label, h("input", { name, required: true, autocomplete: "off", ...attributes }), hint);

/**
 * @param {string} label
 * @param {string} name
 * @param {readonly Ui.Choice[]} options
 * @param {Ui.Attributes & {value?: string, hint?: string}} [attributes]
 */
export function select(label, name, options, { value, hint, ...attributes } = {}) {
  const listed = options.map(([own, text]) => h("option", { value: own, selected: own === value }, text));
  return field(label, h("select", { name, ...attributes }, listed), hint);
}

/**
 * @param {string} legend
 * @param {string} name
 * @param {readonly Ui.Choice[]} options
 * @param {{value?: string, required?: boolean, look?: string}} [settings]
 */
export function choices(legend, name, options, { value, required, look } = {}) {
  /** @param {Ui.Choice} option */
  const choice = ([own, text]) =>
    h(
      "label.choice",
      h("input", { type: "radio", name, value: own, checked: own === value, required }),
      text,
    );
  return h("fieldset", h("legend", legend), h("div.choices", { class: look }, options.map(choice)));
}

/** @param {HTMLFormElement} element */
export const valuesOf = (element) =>
  /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(element)));

/**
 * Calls `submit(values, form)`, one call at a time, and shows anything that it throws, at its field if it has one.
 * @template [Values=Record<string, string>]
 * @param {Ui.Form<Values>} options
 */
export function form({ fields, action, look = "primary", submit, beside }) {
  const failure = h("div", { role: "alert" });
  const send = h("button", { type: "submit", class: look }, action);
  let attempt = new AbortController();

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    // A disabled button would drop the keyboard's focus.
    if (send.hasAttribute("aria-disabled")) return;
    send.setAttribute("aria-disabled", "true");
    fill(failure);
    attempt.abort();
    attempt = new AbortController();
    try {
      await submit(/** @type {Values} */ (valuesOf(element)), element);
    } catch (error) {
      const rest = showFaults(element, error, attempt.signal);
      fill(failure, rest && notice("danger", rest));
    } finally {
      send.removeAttribute("aria-disabled");
    }
  }

  /** @type {HTMLFormElement} */
  const element = h("form", { onsubmit }, fields, failure, h("div.actions", send, beside));
  return element;
}

/**
 * Opens a modal dialog around `content(close)`.
 * @param {Ui.Child} title
 * @param {(close: () => void) => Ui.Child} content
 */
export function dialog(title, content) {
  const heading = h("h2", { id: `dialog-${++idCount}` }, title);
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { "aria-labelledby": heading.id, onclose: () => element.remove() });
  const close = () => element.close();
  document.body.append(fill(element, heading, content(close)));
  element.showModal();
  return element;
}

/**
 * A form in a dialog, which closes once `submit` has succeeded. Cancel cannot call back a request that has left,
 * so what becomes of one is announced.
 * @template [Values=Record<string, string>]
 * @param {Ui.Child} title
 * @param {Ui.Question<Values>} options
 */
export function ask(title, { submit, ...options }) {
  const closing = new AbortController();
  let cancelled = false;

  function cancel() {
    cancelled = true;
    closing.abort();
    element.close();
  }

  /** @param {unknown} [error] */
  function announce(error) {
    const detail = { title: element.querySelector("h2")?.textContent, error };
    window.dispatchEvent(new CustomEvent(LATE_OUTCOME, { detail }));
  }

  /** @type {Ui.Form<Values>["submit"]} */
  async function answer(values, filled) {
    try {
      await submit(values, filled, closing.signal);
    } catch (error) {
      if (element.open) throw error;
      return announce(error);
    }
    if (cancelled) announce();
    element.close();
  }

  const beside = button(say("shared.cancel"), cancel);
  const element = dialog(title, () => form({ ...options, beside, submit: answer }));
  element.addEventListener("cancel", cancel);
  element.addEventListener("close", () => closing.abort());
  return element;
}

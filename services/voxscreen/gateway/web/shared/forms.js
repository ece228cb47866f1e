// Labelled fields, and forms that show why they failed and keep what was typed.

import { button, fill, h, notice } from "./dom.js";

let idCount = 0;

export function field(label, control, hint) {
  control.id = `field-${++idCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("p.hint", { id: `${control.id}-hint` }, hint);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

export const input = (label, name, { hint, ...attributes } = {}) =>
  field(label, h("input", { name, required: true, autocomplete: "off", ...attributes }), hint);

/** `options` are [value, label] pairs. */
export function select(label, name, options, { value, hint, ...attributes } = {}) {
  const listed = options.map(([own, text]) => h("option", { value: own, selected: own === value }, text));
  return field(label, h("select", { name, ...attributes }, listed), hint);
}

export function choices(legend, name, options, { value, required, look } = {}) {
  const choice = ([own, text]) =>
    h(
      "label.choice",
      h("input", { type: "radio", name, value: own, checked: own === value, required }),
      text,
    );
  return h("fieldset", h("legend", legend), h("div.choices", { class: look }, options.map(choice)));
}

export const valuesOf = (element) => Object.fromEntries(new FormData(element));

/** Calls `submit(values, form)`, one call at a time, and shows the message of anything that it throws. */
export function form({ fields, action, look = "primary", submit, beside }) {
  const failure = h("div", { role: "alert" });
  const send = h("button", { type: "submit", class: look }, action);

  async function onsubmit(event) {
    event.preventDefault();
    // A disabled button would drop the keyboard's focus.
    if (send.hasAttribute("aria-disabled")) return;
    send.setAttribute("aria-disabled", "true");
    fill(failure);
    try {
      await submit(valuesOf(element), element);
    } catch (error) {
      fill(failure, notice("danger", error.message));
    } finally {
      send.removeAttribute("aria-disabled");
    }
  }

  const element = h("form", { onsubmit }, fields, failure, h("div.actions", send, beside));
  return element;
}

/** Opens a modal dialog around `content(close)`. */
export function dialog(title, content) {
  const heading = h("h2", { id: `dialog-${++idCount}` }, title);
  const element = h("dialog", { "aria-labelledby": heading.id, onclose: () => element.remove() });
  const close = () => element.close();
  document.body.append(fill(element, heading, content(close)));
  element.showModal();
  return element;
}

/** A form in a dialog, which closes once `submit` has succeeded. */
export const ask = (title, { submit, ...options }) =>
  dialog(title, (close) =>
    form({
      ...options,
      beside: button("Cancel", close),
      async submit(values, element) {
        await submit(values, element);
        close();
      },
    }),
  );

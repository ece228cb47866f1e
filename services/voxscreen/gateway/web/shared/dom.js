// Building elements. A string child is always a text node, so nothing that a user typed can become markup.

/**
 * @param {Ui.Child} child
 * @returns {(Node | string)[]}
 */
const flattened = (child) => (Array.isArray(child) ? child.flatMap(flattened) : child ? [child] : []);

/**
 * Replaces the element's children. Lists are flattened, and null, false and "" are left out.
 * @template {Element} E
 * @param {E} element
 * @param {...Ui.Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...flattened(children));
  return element;
}

/**
 * @param {Element} element
 * @param {string[]} classes
 * @param {(Ui.Attributes | Ui.Child)[]} content
 */
function build(element, classes, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : null;
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes || {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...(value ? [value] : []));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, /** @type {Ui.Child} */ (content));
}

/**
 * h("p.hint", {id: "x", onclick}, "text"). The attributes may be left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {[Ui.Attributes, ...Ui.Child[]] | Ui.Child[]} content
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return /** @type {Ui.ElementFor<Selector>} */ (build(document.createElement(tag), classes, content));
}

/**
 * @param {string} selector
 * @param {[Ui.Attributes, ...Ui.Child[]] | Ui.Child[]} content
 */
export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

/**
 * An element that the page's HTML is known to hold.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Isolated, so that a right-to-left name cannot reorder the words around it.
 * @param {string} name
 */
export const named = (name) => h("bdi", name);

/** @param {string} text */
export const paragraphs = (text) => h("p.typed", { dir: "auto" }, text);

/**
 * @param {Ui.Child} label
 * @param {() => unknown} onclick
 * @param {string} [look]
 */
export const button = (label, onclick, look) => h("button", { type: "button", class: look, onclick }, label);

/**
 * @param {"good" | "info" | "warning" | "danger"} tone
 * @param {...Ui.Child} content
 */
export const notice = (tone, ...content) => h("div.notice", { class: tone }, content);

/**
 * Moves to the heading, which is how a screen reader learns that the view has changed.
 * @param {Element} within
 */
export function focusHeading(within, selector = "h1") {
  const heading = within.querySelector(selector);
  if (!(heading instanceof HTMLElement)) return;
  heading.tabIndex = -1;
  heading.focus();
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

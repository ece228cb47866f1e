// Building elements. A string child is always a text node, so nothing that a user typed can become markup.

const present = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** Replaces the element's children. Lists are flattened, and null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

function build(element, classes, [first, ...rest]) {
  const hasAttributes = first?.constructor === Object;
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(hasAttributes ? first : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...[value].filter(present));
    else if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, hasAttributes ? rest : [first, rest]);
}

/** h("p.hint", {id: "x", onclick}, "text"). The attributes may be left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

/** Isolated, so that a right-to-left name cannot reorder the words around it. */
export const named = (name) => h("bdi", name);

export const paragraphs = (text) => h("p.typed", { dir: "auto" }, text);

export const button = (label, onclick, look) => h("button", { type: "button", class: look, onclick }, label);

/** `tone` is "good", "info", "warning" or "danger". */
export const notice = (tone, ...content) => h("div.notice", { class: tone }, content);

/** Moves to the heading, which is how a screen reader learns that the view has changed. */
export function focusHeading(within, selector = "h1") {
  const heading = within.querySelector(selector);
  heading.tabIndex = -1;
  heading.focus();
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A list from the API, a page at a time, that can follow changes without disturbing its reader.

import { button, fill, h, messageOf, notice } from "../shared/dom.js";
import { field } from "../shared/forms.js";
import { poll } from "../shared/time.js";
import { sendAsUser } from "./session.js";

export const POLL_S = 5;
const TYPING_MS = 200;

/**
 * `query` is read at every load; call `restart` after changing it. `cursors` is the way to the present page,
 * which a caller may keep in order to come back to it. With a `signal`, the list polls until that aborts.
 * @template {Api.Route<"GET">} Route
 * @param {Api.OptionsFor<"GET", Route> & {route: Route, cursors?: string[], limit?: number, signal?: AbortSignal,
 *   render: (items: Api.Item<Route>[]) => Ui.Child}} options
 */
export function listing(options) {
  const { route, cursors = [], limit = 25, signal, render } = options;
  const { path, query } = /** @type {Api.Options} */ (options);
  const [content, trouble] = [h("div"), h("div", { role: "status" })];
  const previous = button("Previous", () => turn(() => cursors.pop()));
  const next = button("Next", () => turn(() => cursors.push(nextCursor)));
  const place = h("span.hint");
  const pager = h("div.pager", { hidden: true }, previous, place, next);
  let [latest, etag, nextCursor, drawn] = [0, "", "", ""];

  /** @param {{items: Api.Item<Route>[], next_cursor: string | null}} page */
  function show(page) {
    const focused = content.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    fill(content, render(page.items));
    [...content.querySelectorAll("a")]
      .find((link) => link.getAttribute("href") === focused)
      ?.focus({ preventScroll: true });
    nextCursor = page.next_cursor ?? "";
    [previous.disabled, next.disabled] = [!cursors.length, !nextCursor];
    pager.hidden = previous.disabled && next.disabled;
    place.textContent = `Page ${cursors.length + 1}`;
  }

  /** @returns {Promise<void>} */
  async function load() {
    const mine = ++latest;
    try {
      const reply = await sendAsUser("GET", route, {
        path,
        query: { ...query, limit, cursor: cursors.at(-1) },
        headers: etag ? { "If-None-Match": etag } : {},
      });
      // A slow reply must not replace the results of a later search.
      if (mine !== latest) return;
      fill(trouble);
      if (reply.status === 304) return;
      // Everything on a later page may have been reviewed since; that is not an empty list.
      if (!reply.body.items.length && cursors.pop()) return await load();
      etag = reply.headers.get("ETag") ?? "";
      // Not every list has an ETag, and drawing it again would undo the reader's selection.
      if (drawn === JSON.stringify(reply.body)) return;
      drawn = JSON.stringify(reply.body);
      show(reply.body);
    } catch (problem) {
      const text = `This list may be out of date. ${messageOf(problem)}`;
      if (mine === latest && trouble.textContent !== text) fill(trouble, notice("warning", text));
    }
  }

  /** @param {() => unknown} move */
  async function turn(move) {
    [etag, drawn, previous.disabled, next.disabled] = ["", "", true, true];
    move();
    await load();
    content.querySelector("a")?.focus();
  }

  function restart() {
    [etag, drawn, cursors.length] = ["", "", 0];
    return load();
  }

  if (signal) poll(POLL_S, signal, load);
  return { element: h("div.stack", trouble, content, pager), ready: load(), restart };
}

/**
 * @param {{q?: string}} query
 * @param {() => unknown} onChange
 */
export function searchField(query, onChange) {
  let timer = 0;
  /** @param {Ui.FieldEvent} event */
  function oninput({ target }) {
    query.q = target.value.trim();
    clearTimeout(timer);
    timer = setTimeout(onChange, TYPING_MS);
  }
  return field("Search by name", h("input", { type: "search", value: query.q, maxlength: 200, oninput }));
}

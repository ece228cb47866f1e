// A list from the API, a page at a time, that can follow changes without disturbing its reader.

import { button, fill, h, notice } from "../shared/dom.js";
import { inWords } from "../shared/faults.js";
import { field } from "../shared/forms.js";
import { poll } from "../shared/time.js";
import { sendAsUser } from "./session.js";

export const POLL_S = 5;
const TYPING_MS = 200;

/**
 * `query` is read at every load; call `restart` after changing it. With a `signal`, the list polls until that
 * aborts. It always opens on its first page, where what is new or urgent stands.
 * @template {Api.Route<"GET">} Route
 * @param {Api.OptionsFor<"GET", Route> & {route: Route, limit?: number, signal?: AbortSignal,
 *   render: (items: Api.Item<Route>[]) => Ui.Child}} options
 */
export function listing(options) {
  const { route, limit = 25, signal, render } = options;
  const { path, query } = /** @type {Api.Options} */ (options);
  const [content, trouble] = [h("div"), h("div", { role: "status" })];
  const previous = button("Previous", () => shown && turn(shown.cursors.slice(0, -1)));
  const next = button("Next", () => shown?.nextCursor && turn([...shown.cursors, shown.nextCursor]));
  const place = h("span.hint");
  const pager = h("div.pager", { hidden: true }, previous, place, next);
  /**
   * `cursors` is the way to the page. Null until there is one for the present query.
   * @type {{cursors: string[], nextCursor: string | null, etag: string | null, json: string} | null}
   */
  let shown = null;
  /** @type {string[]} */
  let wanted = [];
  let latest = 0;

  /** @param {Api.Response<{items: Api.Item<Route>[], next_cursor: string | null}>} reply */
  function show({ body, headers }) {
    const [before, json] = [shown, JSON.stringify(body)];
    shown = { cursors: wanted, nextCursor: body.next_cursor, etag: headers.get("ETag"), json };
    [previous.disabled, next.disabled] = [!wanted.length, !body.next_cursor];
    pager.hidden = previous.disabled && next.disabled;
    place.textContent = `Page ${wanted.length + 1}`;
    // Not every list has an ETag, and drawing it again would undo the reader's selection.
    if (before?.json === json) return;
    const focused = content.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    fill(content, render(body.items));
    [...content.querySelectorAll("a")]
      .find((link) => link.getAttribute("href") === focused)
      ?.focus({ preventScroll: true });
  }

  /** @param {unknown} problem */
  function explain(problem) {
    let what = "This list cannot be shown.";
    if (shown) {
      what = wanted === shown.cursors ? "This list may be out of date." : "That page cannot be shown.";
      wanted = shown.cursors;
    } else {
      // Another search's rows must not pass for this one's.
      fill(content);
      pager.hidden = true;
    }
    const text = `${what} ${inWords(problem)}`;
    if (trouble.querySelector("p")?.textContent !== text)
      fill(trouble, notice("warning", h("p", text), !shown && button("Try again", load)));
  }

  /** @returns {Promise<void>} */
  async function load() {
    const mine = ++latest;
    const etag = shown?.cursors === wanted && shown.etag;
    try {
      const reply = await sendAsUser("GET", route, {
        path,
        query: { ...query, limit, cursor: wanted.at(-1) },
        headers: etag ? { "If-None-Match": etag } : {},
      });
      // A slow reply must not replace the results of a later search.
      if (mine !== latest) return;
      fill(trouble);
      if (reply.status === 304) return;
      if (reply.body.items.length || !wanted.length) return show(reply);
      // Everything on a later page may have been reviewed since; that is not an empty list.
      wanted = wanted.slice(0, -1);
      await load();
    } catch (problem) {
      if (mine === latest) explain(problem);
    }
  }

  /** @param {string[]} cursors */
  async function turn(cursors) {
    wanted = cursors;
    await load();
    if (shown?.cursors === cursors) content.querySelector("a")?.focus();
    else trouble.scrollIntoView({ block: "nearest" });
  }

  function restart() {
    [shown, wanted] = [null, []];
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
  return field(
    "Search by name",
    h("input", {
      type: "search",
      value: query.q,
      placeholder: "Or by record number",
      maxlength: 200,
      oninput,
    }),
  );
}

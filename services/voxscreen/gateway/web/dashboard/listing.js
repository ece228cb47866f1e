// A list from the API, a page at a time, that can follow changes without disturbing its reader.

import { button, fill, h, notice } from "../shared/dom.js";
import { field } from "../shared/forms.js";
import { poll } from "../shared/time.js";
import { call } from "./session.js";

export const POLL_S = 5;
const TYPING_MS = 200;

/**
 * `query` is read at every load; call `restart` after changing it. `cursors` is the way to the present page,
 * which a caller may keep in order to come back to it. With a `signal`, the list polls until that aborts.
 */
export function listing({ path, query = {}, cursors = [], limit = 25, signal, render }) {
  const [content, trouble] = [h("div"), h("div", { role: "status" })];
  const previous = button("Previous", () => turn(() => cursors.pop()));
  const next = button("Next", () => turn(() => cursors.push(nextCursor)));
  const place = h("span.hint");
  const pager = h("div.pager", { hidden: true }, previous, place, next);
  let [latest, etag, nextCursor] = [0];

  function show(page) {
    const focused = content.contains(document.activeElement) && document.activeElement.getAttribute("href");
    fill(content, render(page.items, page));
    if (focused) content.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
    nextCursor = page.next_cursor;
    [previous.disabled, next.disabled] = [!cursors.length, !nextCursor];
    pager.hidden = previous.disabled && next.disabled;
    place.textContent = `Page ${cursors.length + 1}`;
  }

  async function load() {
    const mine = ++latest;
    try {
      const reply = await call("GET", path, {
        query: { ...query, limit, cursor: cursors.at(-1) },
        headers: etag && { "If-None-Match": etag },
      });
      // A slow reply must not replace the results of a later search.
      if (mine !== latest) return;
      fill(trouble);
      if (reply.status === 304) return;
      // Everything on a later page may have been reviewed since; that is not an empty list.
      if (!reply.body.items.length && cursors.pop()) return await load();
      etag = reply.headers.get("ETag");
      show(reply.body);
    } catch (problem) {
      const text = `This list may be out of date. ${problem.message}`;
      if (mine === latest && trouble.textContent !== text) fill(trouble, notice("warning", text));
    }
  }

  async function turn(move) {
    [etag, previous.disabled, next.disabled] = [null, true, true];
    move();
    await load();
    content.querySelector("a")?.focus();
  }

  function restart() {
    [etag, cursors.length] = [null, 0];
    return load();
  }

  if (signal) poll(POLL_S, signal, load);
  return { element: h("div.stack", trouble, content, pager), ready: load(), restart };
}

export function searchField(query, onChange) {
  let timer;
  function oninput({ target }) {
    query.q = target.value.trim();
    clearTimeout(timer);
    timer = setTimeout(onChange, TYPING_MS);
  }
  return field("Search by name", h("input", { type: "search", value: query.q, maxlength: 200, oninput }));
}

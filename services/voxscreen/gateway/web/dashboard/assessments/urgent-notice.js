// Keeps urgent work in sight above every view. It names nobody, as a patient may be facing the screen.

import { fill, h } from "../../shared/dom.js";

export const urgentNotice = h("div.urgent-notice", { role: "alert" });
let shown = "";

/**
 * Only a change is drawn, or a screen reader would read it out at every poll.
 * @param {Api.Inbox["urgent"]} ids
 * @param {string} path
 */
export function showUrgent(ids, path) {
  const waiting = ids.map((id) => `/assessments/${id}`).filter((each) => each !== path);
  const other = waiting.length < ids.length ? " other" : "";
  const several = waiting.length > 1;
  const text = `${waiting.length}${other} urgent ${several ? "assessments are" : "assessment is"} waiting. `;
  if (shown === text + waiting[0]) return;
  shown = text + waiting[0];
  const link = h("a", { href: `#${waiting[0]}` }, several ? "Open the first" : "Open it");
  fill(urgentNotice, waiting.length > 0 && h("p", text, link));
}

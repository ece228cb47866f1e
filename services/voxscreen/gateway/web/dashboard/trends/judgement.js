// What the latest visit was compared with, and what came of it.

import { TREND_WORDS } from "../../rules.js";
import { h, notice } from "../../shared/dom.js";
import { dayOf } from "../../shared/time.js";

/** @param {Api.Trend["differences"]} differences */
export const recordedWith = (differences) =>
  differences.map((code) => TREND_WORDS.DIFFERENCES[code]).join(" and ");

/** @param {Api.Compared[]} compared */
const links = (compared) =>
  compared.map(({ id, recorded_at: moment }, index) => [
    index > 0 && ", ",
    h("a", { href: `#/assessments/${id}` }, dayOf(moment)),
  ]);

/** @param {Api.Level} level */
const reason = (level) =>
  h(
    "li",
    level.sentence,
    h("div.compared", links(level.latest_assessments), " against ", links(level.baseline_assessments)),
  );

/** @param {Api.Trend} trend */
export function judgement({ headline, change, reasons, possible_worsening: possible }) {
  if (!headline) return null;
  const list = reasons.length > 0 && h("ul.reasons", reasons.map(reason));
  if (change === "stable") return h("details", h("summary", headline), list);
  const tone = possible ? "warning" : change === "worsened" ? "danger" : change ? "good" : "info";
  return notice(
    tone,
    h("h2", headline),
    list,
    possible && h("p", "Listen to both, or ask for a recording made as before."),
  );
}

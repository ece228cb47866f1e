// What the clinic has received from the patient.

import { PHONE_TASKS } from "../../rules.js";
import { button, fill, h, notice } from "../../shared/dom.js";
import { PARTS } from "../../shared/sitting/parts.js";
import { momentOf } from "../../shared/time.js";
import { say } from "../../shared/words.js";
import { callsAs, isRevoked } from "../pairing.js";

/** @param {Api.SentSitting} sitting */
function card({ recorded_at: at, date_uncertain: undated, channels, has_answers: answered, ...sitting }) {
  const contents = [
    ...PHONE_TASKS.filter((task) => channels.includes(task)).map((task) => PARTS[task].name),
    channels.includes("egg") && say("history.egg"),
    answered && say("history.answers"),
  ];
  const standing = sitting.reviewed ? "replied" : sitting.unusable ? "unusable" : "waiting";
  return h(
    "article.card",
    h("h2", undated ? say("history.arrived", { moment: momentOf(at) }) : momentOf(at)),
    h(
      "ul",
      contents.map((name) => name && h("li", name)),
    ),
    h("p.hint", say(`history.${standing}`)),
  );
}

/** @param {Phone.Page} page */
export function historyView({ pairing, go, signal }) {
  const [list, rest] = [h("div.stack"), h("div.stack", { role: "status" })];

  /** @param {string | null} [cursor] */
  async function load(cursor) {
    fill(rest, h("p.hint", say("page.opening")));
    try {
      const { body } = await callsAs(pairing)("GET", "/v1/me/assessments", { query: { cursor, limit: 20 } });
      list.append(...body.items.map(card));
      fill(
        rest,
        !list.hasChildNodes() && h("p", say("history.none")),
        body.next_cursor && button(say("history.more"), () => load(body.next_cursor)),
      );
    } catch (problem) {
      if (isRevoked(problem) && !signal.aborted) return go("home");
      const again = button(say("sitting.try_again"), () => load(cursor));
      fill(rest, notice("warning", h("p", say("shared.unreachable")), again));
    }
  }

  load();
  return [h("h1", say("history.title")), button(say("page.back"), () => go("home")), list, rest];
}

// A patient's whole trend, kept up to date while a view is open.

import { fill, h, messageOf, notice } from "../../shared/dom.js";
import { isGone } from "../../shared/http.js";
import { poll } from "../../shared/time.js";
import { POLL_S } from "../listing.js";
import { api, sendAsUser } from "../session.js";

/**
 * Calls `show` now and after each change. `trouble` is an element that says when that has failed.
 * @param {string} patientId
 * @param {AbortSignal} signal
 * @param {(trend: Api.Trend) => unknown} show
 */
export async function followTrend(patientId, signal, show) {
  const [route, path] = [/** @type {const} */ ("/v1/patients/{patient_id}/trend"), { patient_id: patientId }];
  const trouble = h("div", { role: "status" });
  let [etag, latest] = ["", 0];

  async function load() {
    const mine = ++latest;
    const reply = await sendAsUser("GET", route, { path, headers: etag ? { "If-None-Match": etag } : {} });
    if (reply.status === 304) return;
    /** @type {Api.Trend} */
    const trend = reply.body;
    while (trend.next_cursor) {
      const earlier = await api.get(route, { path, query: { cursor: trend.next_cursor } });
      trend.points.unshift(...earlier.points);
      trend.measures.push(
        ...earlier.measures.filter(({ name }) => !trend.measures.some((had) => had.name === name)),
      );
      trend.next_cursor = earlier.next_cursor;
    }
    // A slow reply must not replace a later one.
    if (mine !== latest) return;
    etag = reply.headers.get("ETag") ?? "";
    show(trend);
  }

  async function refresh() {
    try {
      await load();
      fill(trouble);
    } catch (problem) {
      const text = `These trends may be out of date. ${messageOf(problem)}`;
      if (!isGone(problem) && trouble.textContent !== text) fill(trouble, notice("warning", text));
    }
  }

  await load();
  poll(POLL_S, signal, refresh);
  return { trouble, refresh };
}

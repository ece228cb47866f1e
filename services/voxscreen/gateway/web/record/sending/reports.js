// Answers on their way to the clinic. They have a queue of their own, so that a warning sign never waits for a
// recording, and it is in localStorage, which has them before the tap that gave them has ended.

import { hasCode, Problem } from "../../shared/http.js";
import { newIdempotencyKey } from "../../shared/uploads.js";
import { askTheTime, callsAs, currentPairing, isOwn } from "../pairing.js";
import { dateOf } from "./clock.js";
import { announce } from "./outbox.js";

const PREFIX = "report ";
const [AGAIN_S, TIMEOUT_S] = [5, 15];

/** @param {Phone.Report} report */
const store = (report) => localStorage.setItem(PREFIX + report.key, JSON.stringify(report));

/** @param {Phone.Report} report */
const remove = (report) => localStorage.removeItem(PREFIX + report.key);

/** @returns {Phone.Report[]} */
const reports = () =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(PREFIX))
    .flatMap((name) => JSON.parse(localStorage.getItem(name) ?? "[]"))
    .sort((one, other) => one.place - other.place);

/** @param {Phone.Pairing} [pairing] */
export const unsentReports = (pairing) => reports().filter((report) => isOwn(pairing, report));

/** @param {Phone.Pairing} pairing */
export const dropReports = (pairing) => unsentReports(pairing).map(remove);

/** @param {Omit<Phone.Report, "key" | "place">} report */
export function queueReport(report) {
  store({ ...report, key: newIdempotencyKey(), place: (reports().at(-1)?.place ?? 0) + 1 });
  announce();
  sendReports();
}

/** @param {Phone.Report} report */
async function send(report) {
  const current = await currentPairing();
  const pairing = current && isOwn(current, report) ? current : report.pairing;
  const moment = dateOf(report, await askTheTime(pairing));
  const answeredAt = moment === null ? null : new Date(moment).toISOString();
  await callsAs(pairing)("POST", "/v1/me/answers", {
    json: {
      ...report.answers,
      answered_at: answeredAt,
      date_uncertain: !answeredAt,
      sitting: report.sitting.id,
    },
    headers: { "Idempotency-Key": report.key },
    timeoutS: TIMEOUT_S,
  });
  remove(report);
}

let sending = Promise.resolve(true);
let timer = 0;

async function drain() {
  clearTimeout(timer);
  for (const report of reports()) {
    try {
      await send(report);
    } catch (problem) {
      if (localStorage.getItem(PREFIX + report.key)) store({ ...report, delayed: true });
      const known = problem instanceof Problem;
      // One whose pairing has ended stays, for the day when its patient pairs again.
      if (known && !problem.passing && !hasCode(problem, "invalid_token")) continue;
      timer = setTimeout(sendReports, 1000 * ((known && problem.retryAfterS) || AGAIN_S));
      return false;
    } finally {
      announce();
    }
  }
  return true;
}

/** Sends them in order, and goes on trying while the page is open. Resolves to false if it must try again. */
export function sendReports() {
  sending = sending.then(drain, drain);
  return sending;
}

window.addEventListener("online", sendReports);

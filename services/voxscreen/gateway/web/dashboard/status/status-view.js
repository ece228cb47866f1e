// An admin's live view of whether news gets out and data is safe. Nothing on it is clinical.

import { button, fill, h, messageOf, named, notice } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { momentOf, poll } from "../../shared/time.js";
import { POLL_S } from "../listing.js";
import { action, badge, card, cardWith, pageHead, table } from "../parts.js";
import { api } from "../session.js";
import { mailCard, sayRetried, webhooksCard } from "./delivery-cards.js";

/** @type {Record<string, string>} */
const JOBS = {
  extract: "Measuring a recording",
  score: "Scoring a recording",
  announce: "Telling a care team",
  tell_patient: "Passing on a review",
  delete_audio: "Deleting audio",
  send_mail: "Mail",
  post_webhook: "Webhook call",
  call_webhook: "Webhook call",
};
const gigabytes = new Intl.NumberFormat(undefined, {
  style: "unit",
  unit: "gigabyte",
  maximumFractionDigits: 1,
});

/**
 * @param {Api.FailedJobs} failures
 * @param {Dashboard.Redraw} refresh
 */
function failuresCard({ count, items }, refresh) {
  /** @param {Api.FailedJob} job */
  function row(job) {
    const path = { job_id: job.id };
    const retry = () =>
      api.post("/v1/status/failed-jobs/{job_id}/retry", { path }).then(sayRetried).finally(refresh);
    const dismiss = () =>
      ask("Dismiss this job?", {
        fields: h("p", "It will never be done. A failed assessment stays on its care team’s worklist."),
        action: "Dismiss",
        look: "destructive",
        submit: () => api.delete("/v1/status/failed-jobs/{job_id}", { path }).then(refresh),
      });
    return [
      [JOBS[job.job] ?? job.job, job.receiver && h("p.hint", h("code", job.receiver))],
      named(job.cause),
      momentOf(job.created_at),
      h(
        "div.actions",
        { "data-about": job.id },
        action("Retry", retry, "quiet"),
        button("Dismiss", dismiss, "quiet"),
      ),
    ];
  }
  if (!count) return card("Failed jobs", h("p", badge("good", "None")));
  const retryAll = () => api.post("/v1/status/failed-jobs/retry").then(sayRetried).finally(refresh);
  return cardWith(
    "Failed jobs",
    action("Retry all", retryAll),
    h(
      "p.badges",
      badge("danger", `${count} given up`),
      count > items.length && `The newest ${items.length} are shown.`,
    ),
    table(["Job", "Cause", "When", ""], items.map(row)),
  );
}

/** @param {Api.Disk} disk */
const diskCard = (disk) =>
  card(
    "Disk",
    h(
      "p.badges",
      disk.low ? badge("danger", "Low") : badge("good", "Enough room"),
      `${gigabytes.format(disk.free_bytes / 1e9)} free of ${gigabytes.format(disk.total_bytes / 1e9)}.`,
    ),
    disk.store_error && notice("danger", "Recordings cannot be stored: ", named(disk.store_error)),
    !disk.holds_everything &&
      h(
        "p.hint",
        "This is the data manager’s disk. A database or a store that is kept elsewhere is not measured.",
      ),
  );

/** @param {Api.Backup} backup */
const backupCard = ({ finished_at, unfinished_since, overdue }) =>
  card(
    "Last backup",
    h(
      "p.badges",
      overdue ? badge("danger", finished_at ? "Overdue" : "None on record") : badge("good", "Recent"),
      finished_at ? `Finished ${momentOf(finished_at)}.` : "Ask the operator to make one.",
    ),
    unfinished_since &&
      h("p.hint", `One was started ${momentOf(unfinished_since)}, and no end is on record.`),
  );

/** @param {Api.RunningModel[]} models */
const modelCard = (models) =>
  card(
    "Model",
    models.length
      ? models.map(({ version }) => h("p.badges", badge("good", "Running"), h("code", version)))
      : h("p.badges", badge("danger", "None running"), "No ML worker has reported, so recordings wait."),
    models.length > 1 &&
      h(
        "p.hint",
        "For a few minutes after a change, the old one is listed too. If it stays, the workers differ.",
      ),
  );

/** @param {Element} control */
const identity = (control) => `${control.parentElement?.dataset.about} ${control.textContent}`;

/** @param {Dashboard.Page} page */
export async function statusView({ signal }) {
  const [content, trouble] = [h("div.stack"), h("div", { role: "status" })];
  let [latest, shown] = [0, ""];

  async function load() {
    const mine = ++latest;
    const [status, { items }] = await Promise.all([api.get("/v1/status"), api.get("/v1/webhooks")]);
    // A slow reply must not undo what a button has just done.
    if (mine !== latest) return;
    fill(trouble);
    const cards = [
      h("div.side-by-side", mailCard(status.mail, refresh), diskCard(status.disk), backupCard(status.backup)),
      modelCard(status.models),
      webhooksCard(items, refresh),
      failuresCard(status.failed_jobs, refresh),
    ];
    // Drawing the same again would only disturb the reader.
    const markup = cards.map((one) => one.outerHTML).join("");
    if (markup === shown) return;
    shown = markup;
    const focused =
      document.activeElement && content.contains(document.activeElement) && identity(document.activeElement);
    fill(content, cards);
    [...content.querySelectorAll("button")]
      .find((one) => identity(one) === focused)
      ?.focus({ preventScroll: true });
  }

  const refresh = () =>
    load().catch((problem) => {
      const text = `This page may be out of date. ${messageOf(problem)}`;
      if (trouble.textContent !== text) fill(trouble, notice("warning", text));
    });

  await load();
  poll(POLL_S, signal, refresh);
  return [pageHead("Status", "It updates by itself, and shows nothing clinical."), trouble, content];
}

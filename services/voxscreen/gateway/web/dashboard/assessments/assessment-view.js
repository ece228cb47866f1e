// One assessment, with everything that a review rests on.

import { EFFORT, QUESTIONS } from "../../rules.js";
import { fill, focusHeading, h, named, notice } from "../../shared/dom.js";
import { isGone } from "../../shared/http.js";
import { birthDay, momentOf, poll } from "../../shared/time.js";
import {
  correctionsCard,
  duplicatesNotice,
  wasMoved,
  withdrawnNotice,
} from "../corrections/assessment-mending.js";
import { POLL_S } from "../listing.js";
import { action, badge, card, download, pageHead, toast } from "../parts.js";
import { identifiersOf } from "../patients/details.js";
import { losePatient } from "../patients/losing.js";
import { api } from "../session.js";
import { flags, OUTCOMES, recordedText } from "../standing.js";
import { deliveryStatus } from "./delivery.js";
import { findingsCard } from "./findings-card.js";
import { measuresCard } from "./measures-card.js";
import { recordingCard } from "./recording-card.js";
import { qualityProblems, resultCard, scoreTable } from "./result-card.js";
import { reviewCard, reviewSummary } from "./review-card.js";

/** @type {Map<string, Api.ModelDescription>} */
const models = new Map();

/** @param {string | null} [version] */
export async function modelNamed(version) {
  if (!version) return undefined;
  if (!models.has(version)) models.set(version, await api.get("/v1/models/{version}", { path: { version } }));
  return models.get(version);
}

/**
 * Changes when there is something new to look at before deciding.
 * @param {Api.Assessment} assessment
 */
const edition = ({ status, revision, reviews, recordings, corrections, patient, answer_sets: answered }) =>
  [
    status,
    answered.length,
    revision,
    reviews.length,
    recordings.length,
    corrections.length,
    patient.id,
    patient.version,
  ].join();

/** @param {Api.Assessment} assessment */
function answersCard({ answers, answer_sets: sets }) {
  const latest = sets.at(-1);
  const takenBack = QUESTIONS.filter(({ name }) => answers[name] && latest?.answers[name] === false);
  /** @param {boolean | null} [value] */
  const answer = (value) =>
    value ? badge("danger", "Yes") : h("span.muted", value === false ? "No" : "No answer");
  const effort = answers.vocal_effort === null ? answer(null) : h("strong", String(answers.vocal_effort));
  const rows = [
    ...QUESTIONS.map(({ name, label }) => [label, answer(answers[name])]),
    [EFFORT.label, effort],
  ];
  return card(
    "The patient’s answers",
    Object.values(answers).every((value) => value === null)
      ? h("p.muted", "No question was answered.")
      : h(
          "dl.answers",
          rows.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
        ),
    takenBack.length > 0 && h("p", `Later changed to no: ${takenBack.map(({ label }) => label).join(", ")}.`),
    latest &&
      h(
        "p.hint",
        latest.answered_at
          ? `Answered ${momentOf(latest.answered_at)}`
          : `Received ${momentOf(latest.received_at)}`,
      ),
  );
}

/** @param {Api.Revision} revision */
const earlierRevision = ({ revision, created_at: createdAt, report, summary }) =>
  h(
    "details",
    h(
      "summary",
      `Revision ${revision} `,
      badge(...OUTCOMES[report.outcome]),
      summary.probability && ` ${summary.probability}`,
    ),
    h(
      "div.stack",
      h("p.hint", `${momentOf(createdAt)}, by model ${report.model_version}`),
      scoreTable(summary),
      qualityProblems(report),
    ),
  );

/** @param {Api.Assessment} assessment */
function historyCards({ revisions, reviews, withdrawn_at: withdrawn }) {
  /** @type {<T>(all: T[]) => T[]} */
  const earlier = (all) => all.slice(0, -1).reverse();
  return [
    revisions.length > 1 && card("Earlier revisions", earlier(revisions).map(earlierRevision)),
    withdrawn
      ? reviews.length > 0 && card("Withdrawn reviews", reviews.map(reviewSummary).reverse())
      : reviews.length > 1 && card("Superseded reviews", earlier(reviews).map(reviewSummary)),
  ];
}

/** @param {Api.Assessment} assessment */
function head(assessment) {
  const { id, patient } = assessment;
  const path = { assessment_id: id };
  const about = [`${assessment.age_years} years`, patient.sex, `born ${birthDay(patient.birth_date)}`].join(
    ", ",
  );
  return pageHead(
    named(patient.name),
    [
      patient.identifiers.length > 0 && [identifiersOf(patient), " · "],
      `${about} · ${assessment.date_uncertain ? "" : "recorded "}${recordedText(assessment)}`,
    ],
    h("a.button", { href: `#/patients/${patient.id}` }, "Patient and trends"),
    download("PDF report", `report-${id}.pdf`, () =>
      api.file("/v1/assessments/{assessment_id}/report.pdf", { path }),
    ),
    download("FHIR", `fhir-${id}.json`, () => api.file("/v1/assessments/{assessment_id}/fhir", { path })),
  );
}

/** @param {AbortSignal} signal */
async function openNext(signal) {
  const [next] = (await api.get("/v1/assessments", { query: { reviewed: false, limit: 1 } })).items;
  if (signal.aborted) return;
  if (!next) toast("Nothing is left to review.");
  location.hash = next ? `#/assessments/${next.id}` : "#/";
}

/**
 * @param {Dashboard.Page} page
 * @param {string} id
 */
export async function assessmentView({ user, signal, redraw, countUnread }, id) {
  const read = (wait = 0) =>
    api.get("/v1/assessments/{assessment_id}", { path: { assessment_id: id }, query: { wait } });
  const [view, news] = [h("div.stack"), h("div.news", { role: "alert" })];
  /** @type {Api.Assessment} */
  let shown;
  const delivery = deliveryStatus();

  /** @param {Api.Assessment} assessment */
  async function show(assessment) {
    const [model, duplicates] = await Promise.all([
      modelNamed(assessment.report?.model_version),
      duplicatesNotice(assessment),
    ]);
    const stands = !assessment.withdrawn_at;
    /** @param {Api.Recording["channel"]} channel */
    const recordings = (channel) =>
      assessment.recordings
        .filter((recording) => recording.channel === channel)
        .sort((one, other) => Number(other.state === "scored") - Number(one.state === "scored"))
        .map((recording) => recordingCard(recording, model, signal));
    const undecided = assessment.status === "pending" && !assessment.report;
    shown = assessment;
    fill(
      view,
      head(assessment),
      fill(news),
      withdrawnNotice(assessment),
      duplicates,
      stands && flags(assessment).some(Boolean) && h("p.badges.large", flags(assessment)),
      assessment.cautions.map((caution) => notice("warning", h("strong", caution))),
      assessment.status === "pending" && !undecided && notice("info", "Another recording is being analysed."),
      h(
        "div.columns",
        h(
          "div.stack",
          { class: !stands && "withdrawn" },
          wasMoved(assessment)
            ? card("Moved", h("p", "Its recordings, answers and result are now in another assessment."))
            : resultCard(assessment),
          recordings("voice"),
          recordings("speech"),
          measuresCard(assessment),
          recordings("phonation"),
          recordings("egg"),
        ),
        h(
          "div.stack",
          !wasMoved(assessment) && answersCard(assessment),
          stands &&
            !undecided &&
            reviewCard(assessment, { user, onSent, onStale: lookForNews }, delivery(assessment)),
          (assessment.reviewed || !stands) &&
            action("Open the next to review", () => openNext(signal), "primary"),
          findingsCard(assessment),
          historyCards(assessment),
          correctionsCard(assessment, showChange),
        ),
      ),
    );
  }

  async function showLatest() {
    await show(await read(POLL_S));
    focusHeading(view);
  }

  async function showChange() {
    if (signal.aborted) return;
    countUnread();
    // Shown in the form, a failure to reload would look like a failure to send.
    await showLatest().catch(() => location.reload());
  }

  function onSent() {
    if (shown.delivery.has_phone) toast("The review is saved, and on its way to the patient.");
    else toast("The review is saved. No phone is paired, so the patient is not told.", "warning");
    return showChange();
  }

  /** @param {Api.Assessment} latest */
  function changeIn({ review, reviews, recordings, withdrawn_at: withdrawn, answer_sets: answered }) {
    if (withdrawn && !shown.withdrawn_at) return "This assessment has been withdrawn since you opened it.";
    if (answered.length > shown.answer_sets.length)
      return "This assessment has changed: the patient has sent answers.";
    if (review && recordings.length > shown.recordings.length)
      return "This assessment has changed since its review: another recording has arrived.";
    if (reviews.length > shown.reviews.length && review?.clinician_id === user.id)
      return "Your review of this assessment has been saved.";
    return "This assessment has changed since you opened it.";
  }

  /** A result is never swapped under its reader, who could then sign for one that they have not seen. */
  async function lookForNews() {
    const before = shown;
    // A failed look changes nothing: the server refuses a review of an old revision in any case.
    const latest = await read().catch((problem) => (isGone(problem) ? null : before));
    if (signal.aborted) return;
    if (!latest) {
      losePatient(before.patient_id);
      return redraw();
    }
    if (before !== shown) return;
    if (edition(latest) === edition(shown)) return void delivery(latest);
    if (shown.status === "pending" && !shown.report) await show(latest);
    else if (!news.hasChildNodes()) {
      const text = h("strong", changeIn(latest));
      fill(news, notice("warning", text, action("Show the latest", showLatest)));
    }
  }

  await show(await read(2));
  poll(POLL_S, signal, lookForNews);
  return view;
}

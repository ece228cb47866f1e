// One assessment, with everything that a review rests on.

import { fill, focusHeading, h, named, notice } from "../shared/dom.js";
import { WARNING_SIGNS } from "../shared/questions.js";
import { birthDay, momentOf, poll } from "../shared/time.js";
import { POLL_S } from "./listing.js";
import { measuresCard } from "./measures-card.js";
import { action, badge, card, download, pageHead, toast } from "./parts.js";
import { recordingCard } from "./recording-card.js";
import { qualityProblems, resultCard, scoreTable, subtypeNote } from "./result-card.js";
import { reviewCard, reviewSummary } from "./review-card.js";
import { api } from "./session.js";
import { flags, OUTCOMES, probabilityText } from "./standing.js";

const models = new Map();

export async function modelNamed(version) {
  if (version && !models.has(version))
    models.set(version, await api.get(`/v1/models/${encodeURIComponent(version)}`));
  return models.get(version);
}

/** Changes when there is something new to look at before deciding. */
const edition = ({ status, revision, reviews, recordings }) =>
  [status, revision, reviews.length, recordings.length].join();

function answersCard({ answers }) {
  const answer = (value) =>
    value ? badge("danger", "Yes") : h("span.muted", value === null ? "No answer" : "No");
  const effort = answers.vocal_effort === null ? answer(null) : h("strong", `${answers.vocal_effort} of 10`);
  const rows = [
    ...WARNING_SIGNS.map(({ name, label }) => [label, answer(answers[name])]),
    ["Vocal effort", effort],
  ];
  return card(
    "The patient’s answers",
    Object.values(answers).every((value) => value === null)
      ? h("p.muted", "No question was answered.")
      : h(
          "dl.answers",
          rows.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
        ),
  );
}

const earlierRevision = ({ revision, created_at: createdAt, report }) =>
  h(
    "details",
    h(
      "summary",
      `Revision ${revision} `,
      badge(...OUTCOMES[report.outcome]),
      report.probability !== null && ` ${probabilityText(report.probability)}`,
    ),
    h(
      "div.stack",
      h("p.hint", `${momentOf(createdAt)}, by model ${report.model_version}`),
      report.probability !== null && scoreTable(report),
      subtypeNote(report),
      qualityProblems(report),
    ),
  );

function historyCards({ revisions, reviews }) {
  const earlier = (all) => all.slice(0, -1).reverse();
  return [
    revisions.length > 1 && card("Earlier revisions", earlier(revisions).map(earlierRevision)),
    reviews.length > 1 && card("Superseded reviews", earlier(reviews).map(reviewSummary)),
  ];
}

function head(assessment, path) {
  const { id, patient } = assessment;
  const about = [`${assessment.age_years} years`, patient.sex, `born ${birthDay(patient.birth_date)}`].join(
    ", ",
  );
  return pageHead(
    named(patient.name),
    `${about} · recorded ${momentOf(assessment.recorded_at)}`,
    h("a.button", { href: `#/patients/${patient.id}` }, "Patient and trends"),
    download("PDF report", `${path}/report.pdf`, `report-${id}.pdf`),
    download("FHIR", `${path}/fhir`, `fhir-${id}.json`),
  );
}

async function openNext() {
  const [next] = (await api.get("/v1/assessments", { reviewed: false, limit: 1 })).items;
  if (!next) toast("Nothing is left to review.");
  location.hash = next ? `#/assessments/${next.id}` : "#/";
}

export async function assessmentView({ user, signal }, id) {
  const path = `/v1/assessments/${id}`;
  const [view, news] = [h("div.stack"), h("div.news", { role: "alert" })];
  let shown;

  async function show(assessment) {
    const model = await modelNamed(assessment.report?.model_version);
    const scoredFirst = (one, other) => (other.state === "scored") - (one.state === "scored");
    const recordings = (channel) =>
      assessment.recordings
        .filter((recording) => recording.channel === channel)
        .sort(scoredFirst)
        .map((recording) => recordingCard(recording, model, signal));
    const undecided = assessment.status === "pending" && !assessment.report;
    shown = assessment;
    fill(
      view,
      head(assessment, path),
      fill(news),
      flags(assessment).some(Boolean) && h("p.badges.large", flags(assessment)),
      assessment.cautions.map((caution) => notice("warning", h("strong", caution))),
      assessment.status === "pending" && !undecided && notice("info", "Another recording is being analysed."),
      h(
        "div.columns",
        h(
          "div.stack",
          resultCard(assessment, model),
          recordings("voice"),
          measuresCard(assessment),
          recordings("egg"),
        ),
        h(
          "div.stack",
          answersCard(assessment),
          !undecided && reviewCard(assessment, { user, onSent, onStale: lookForNews }),
          assessment.reviewed && action("Open the next to review", openNext, "primary"),
          historyCards(assessment),
        ),
      ),
    );
  }

  async function showLatest() {
    await show(await api.get(path, { wait: POLL_S }));
    focusHeading(view);
  }

  async function onSent() {
    toast("The review is saved, and on its way to the patient.");
    // Shown in the form, a failure to reload would look like a failure to send.
    await showLatest().catch(() => location.reload());
  }

  /** A result is never swapped under its reader, who could then sign for one that they have not seen. */
  async function lookForNews() {
    const before = shown;
    // A failed look changes nothing: the server refuses a review of an old revision in any case.
    const latest = await api.get(path).catch(() => before);
    if (before !== shown || edition(latest) === edition(shown)) return;
    if (shown.status === "pending" && !shown.report) await show(latest);
    else if (!news.hasChildNodes()) {
      const text = h("strong", "This assessment has changed since you opened it.");
      fill(news, notice("warning", text, action("Show the latest", showLatest)));
    }
  }

  await show(await api.get(path, { wait: 2 }));
  poll(POLL_S, signal, lookForNews);
  return view;
}

// The clinician's decision. It is bound to the revision on the screen, and what is typed is never lost.

import { h, named, notice, paragraphs } from "../../shared/dom.js";
import { choices, field, form, valuesOf } from "../../shared/forms.js";
import { Problem } from "../../shared/http.js";
import { momentOf } from "../../shared/time.js";
import { draftOf } from "../drafts.js";
import { badge, card } from "../parts.js";
import { api } from "../session.js";
import { OUTCOMES } from "../standing.js";

const VERDICTS = { healthy: "Healthy", pathological: "Pathological", retake: "Ask for a retake" };
const FIELDS = /** @type {const} */ (["verdict", "message", "therapy"]);

/** @typedef {{user: Api.Profile, onSent: () => unknown, onStale: () => unknown}} Handlers */

/**
 * @param {string} verdict
 * @param {string} label
 * @param {Api.Assessment["outcome"]} outcome
 */
function verdictLabel(verdict, label, outcome) {
  const decided = verdict !== "retake" && (outcome === "healthy" || outcome === "pathological");
  const relation = verdict === outcome ? "confirms the screening" : "overrules the screening";
  return h("span", label, decided && h("span.hint", ` ${relation}`));
}

/**
 * @param {Api.Assessment} assessment
 * @param {Handlers} handlers
 */
function reviewForm(assessment, { user, onSent, onStale }) {
  const draft = draftOf(user, assessment);
  const { review } = assessment;
  // Only what differs from the standing review is unsent. Another starts from that one's words.
  const begun = FIELDS.some(
    (name) => (draft[name] ?? review?.[name] ?? "").trim() !== (review?.[name] ?? ""),
  );
  const start = begun ? draft : review;
  /** @type {(label: string, name: "message" | "therapy") => Node} */
  const text = (label, name) =>
    field(label, h("textarea", { name, rows: 3, maxlength: 10_000, dir: "auto" }, start?.[name]));
  /** @type {Ui.Choice[]} */
  const verdicts = Object.entries(VERDICTS).map(([verdict, label]) => [
    verdict,
    verdictLabel(verdict, label, assessment.outcome),
  ]);
  // A verdict on an earlier revision, or from before a warning sign, must be made afresh.
  const stands = start?.revision === assessment.revision && (begun || assessment.reviewed);
  const value = stands ? start?.verdict : undefined;
  const element = form({
    fields: [
      choices("Your decision", "verdict", verdicts, { value, required: true }),
      text("Message to the patient", "message"),
      text("Therapy to do at home", "therapy"),
    ],
    action: "Send to the patient",
    /** @param {Pick<Api.NewReview, "verdict" | "message" | "therapy">} values */
    async submit(values) {
      try {
        await api.post("/v1/assessments/{assessment_id}/review", {
          path: { assessment_id: assessment.id },
          json: {
            ...values,
            revision: assessment.revision,
            reviews_seen: assessment.reviews.length,
            answers_seen: assessment.answer_sets.length,
          },
        });
      } catch (problem) {
        if (!(problem instanceof Problem)) throw problem;
        // The review may have been saved all the same, which a look at the assessment will show.
        if (problem.passing) onStale();
        if (problem.status !== 409) throw problem;
        await onStale();
        throw new Error(`Not sent. ${problem.message} Your text is kept.`);
      }
      draft.forget();
      await onSent();
    },
  });
  element.addEventListener("input", () => draft.keep(valuesOf(element)));
  return { element, begun };
}

/** @param {Api.Review} review */
export const reviewSummary = (review) =>
  h(
    "div.review",
    h("p.badges", badge(...OUTCOMES[review.verdict]), named(review.clinician_name)),
    h("p.hint", `${momentOf(review.created_at)}, on revision ${review.revision}`),
    review.message && paragraphs(review.message),
    review.therapy && [h("h3", "Therapy"), paragraphs(review.therapy)],
  );

/**
 * @param {Api.Assessment} assessment
 * @param {Handlers} handlers
 * @param {Node} delivery
 */
export function reviewCard(assessment, handlers, delivery) {
  const { review, reviewed } = assessment;
  const { element, begun } = reviewForm(assessment, handlers);
  const superseding = h("p.hint", "The patient is told that it replaces the earlier one. Both are kept.");
  return card(
    "Review",
    review &&
      !reviewed &&
      notice("warning", "This assessment has changed since this review. Please review it again."),
    review && reviewSummary(review),
    delivery,
    reviewed
      ? h(
          "details",
          { open: begun },
          h("summary", "Supersede this review"),
          h("div.stack", superseding, element),
        )
      : element,
  );
}

"""What the printed report and the FHIR Bundle both say of an assessment."""

from voxscreen.data_manager.assessments.schemas import Assessment, Review
from voxscreen.results.measures import INCONCLUSIVE
from voxscreen.results.minors import is_minor

DISCLAIMER = "A screening aid, not a diagnosis."
NOT_REVIEWED = "Not yet reviewed by a clinician."
WITHDRAWN = "Withdrawn: this assessment was entered in error. Do not rely on anything in it."
VERDICTS = {"healthy": "Healthy", "pathological": "Pathological", "retake": "Retake requested"}


def present_review(assessment: Assessment) -> Review | None:
    """The latest review, unless a revision, a recording or a warning sign has come since."""
    review = assessment.review
    return review if assessment.reviewed and review and review.revision == assessment.revision else None


def cautions(assessment: Assessment) -> list[str]:
    """What a reader must know before relying on the result, the most pressing first."""
    if assessment.withdrawn_at:
        return [WITHDRAWN]
    applying = {
        "Urgent: the patient reported trouble breathing.": assessment.priority == "urgent",
        "The patient reported a warning sign, which needs attention whatever the score.": (
            assessment.priority == "raised" and assessment.warning_sign
        ),
        "The voice is worse than at the patient's earlier visits.": assessment.worsening == "measured",
        "The voice may be worse than at the patient's earlier visits, which were recorded differently.": (
            assessment.worsening == "possible"
        ),
        "Recordings have repeatedly needed a retake. A very weak voice can cause this.": (
            assessment.repeated_retakes
        ),
        "A recording is still being analysed, so this result may change.": (
            assessment.status == "pending" and assessment.report is not None
        ),
    }
    return [caution for caution, applies in applying.items() if applies] + assessment.cautions


def outcome_in_words(assessment: Assessment) -> tuple[str, str]:
    """A heading, and a sentence on what it means."""
    if any(correction.kind == "moved_away" for correction in assessment.corrections):
        return "Moved", "Its recordings and their result have been moved to another assessment."
    if not assessment.channels:
        return "Answers only", "The patient answered the questions and sent no recording."
    if assessment.report is None:
        if assessment.status == "pending":
            return "Pending", "The recording is still being analysed. There is no result yet."
        return "Failed", "The recording could not be processed. There is no result."
    if assessment.report.probability is None and assessment.report.outcome != "retake":
        return "Not scored", "The recording is usable and was measured, but this model cannot score it."
    if assessment.report.outcome == "borderline" and is_minor(assessment.age_years):
        return "Borderline", "A minor's voice gets no definite outcome."
    if assessment.report.outcome == "borderline" and any(
        problem.code in INCONCLUSIVE and assessment.report.scores.of(problem.channel)
        for problem in assessment.report.problems
    ):
        return "Borderline", "The recording leaves the result in doubt, whatever its score."
    meanings = {
        "healthy": "The recording is like those of healthy voices. This does not rule out a disorder.",
        "borderline": "The recording is not clearly like those of either healthy or disordered voices.",
        "pathological": "The recording is like those of disordered voices. This does not name a cause.",
        "retake": "The recording could not be scored. A new one is needed.",
    }
    return assessment.report.outcome.capitalize(), meanings[assessment.report.outcome]

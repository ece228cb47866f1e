"""The model and the healthy ranges rest on adults. A child's voice is measured, and left to a clinician."""

from datetime import date

from voxscreen.results.report import Report

ADULT_YEARS = 18
CAUTION = (
    "This patient is a minor. The model and the healthy ranges rest on adults' voices, "
    "so the score decides nothing and no range applies."
)


def is_minor(age_years: float | None) -> bool:
    return age_years is not None and age_years < ADULT_YEARS


def for_age(report: Report, *, minor: bool) -> Report:
    if not minor or report.outcome == "retake":
        return report
    measures = report.voice_measures and report.voice_measures.model_copy(update={"cape_v_severity": None})
    return report.model_copy(
        update={"outcome": "borderline", "subtype": None, "cape_v": None, "voice_measures": measures}
    )


def age_on(day: date, birth_date: date) -> int:
    """Never below 0: the day of a birth can be tomorrow in UTC."""
    return max(0, day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day)))

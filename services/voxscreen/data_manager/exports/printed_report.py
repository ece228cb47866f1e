"""The one-page PDF. This chooses its words, and report.typ lays them out."""

import re
from pathlib import Path
from typing import Any

from voxscreen.clinic.findings import RATINGS
from voxscreen.clinic.sittings.answers import Answers
from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.data_manager.exports import statements
from voxscreen.data_manager.findings.schemas import Findings
from voxscreen.data_manager.printing.lettering import Lettering
from voxscreen.data_manager.printing.pages import day_text, moment_text, typeset
from voxscreen.results.readings import CHANNEL_NAMES, Reading
from voxscreen.runtime.fields import now

_LONGEST_FINDING = 400


def printed_report(assessment: Assessment, *, subtype: bool = False) -> bytes:
    lettering = Lettering()
    content = _content(assessment, lettering, subtype)
    return typeset(Path(__file__).with_name("report.typ"), assessment.patient, content, lettering)


def _content(assessment: Assessment, lettering: Lettering, subtype: bool) -> dict[str, Any]:
    patient, report = assessment.patient, assessment.report
    heading, meaning = statements.outcome_in_words(assessment)
    summary = assessment.summary and assessment.summary.model_dump()
    years = "year" if assessment.age_years == 1 else "years"
    return {
        "withdrawn": assessment.withdrawn_at is not None,
        "details": [
            ("Born", day_text(patient.birth_date)),
            (
                "Age at receipt" if assessment.date_uncertain else "Age at recording",
                f"{assessment.age_years} {years}",
            ),
            ("Sex", patient.sex.capitalize()),
            (
                "Date uncertain; received" if assessment.date_uncertain else "Recorded",
                moment_text(assessment.recorded_at),
            ),
            ("Channels", ", ".join(CHANNEL_NAMES[channel] for channel in assessment.channels) or "None"),
        ],
        "cautions": statements.cautions(assessment),
        "outcome": heading,
        "meaning": meaning,
        "summary": summary,
        "profile": [axis.model_dump() for axis in assessment.profile],
        "subtype": lettering.prepare(report.subtype.message)
        if subtype and report and report.subtype
        else None,
        "measures": {
            name: rows
            for channel, name in CHANNEL_NAMES.items()
            if (
                rows := [
                    _measure(reading) for reading in assessment.readings if reading.measure.channel == channel
                ]
            )
        },
        "problems": [
            (CHANNEL_NAMES[problem.channel], lettering.prepare(problem.message))
            for problem in (report.problems if report else ())
        ],
        "has_report": report is not None,
        "answers": [(Answers.model_fields[name].title, answer) for name, answer in assessment.answers],
        "findings": [
            (label, lettering.prepare(_shortened(text)))
            for label, text in _findings(assessment.findings).items()
            if text
        ],
        "review": _review(assessment, lettering),
        "not_reviewed": _not_reviewed(assessment),
        "disclaimer": statements.DISCLAIMER,
        "model": lettering.prepare(_model(assessment)),
        "references": [
            f"Patient {patient.id}",
            f"Assessment {assessment.id}, revision {assessment.revision}",
            f"Printed {moment_text(now())}",
        ],
    }


def _shortened(text: str) -> str:
    """At the end of a word, in a script that has spaces, so that no number is cut."""
    line = " ".join(text.split())
    if len(line) <= _LONGEST_FINDING:
        return line
    return re.sub(r" \S{0,24}$", "", line[:_LONGEST_FINDING]) + " … (shortened)"


def _findings(found: Findings | None) -> dict[str, str]:
    """Without the note: this page may be handed to the patient."""
    if found is None:
        return {}
    ratings = {
        label: ", ".join(
            f"{scales.model_fields[scale].title} {rating:g}".lower()
            for scale, rating in getattr(found, name)
            if rating is not None
        )
        for name, (label, scales, _) in RATINGS.items()
    }
    return {
        "Diagnosis": "; ".join(found.diagnoses),
        "Laryngoscopy": found.laryngoscopy,
        "Examination": f"Confirmed as {found.confirmed}" if found.confirmed else "",
        **ratings,
        "VHI-10": "" if found.vhi_10 is None else str(found.vhi_10),
    }


def _review(assessment: Assessment, lettering: Lettering) -> dict[str, Any] | None:
    if assessment.withdrawn_at or (review := statements.present_review(assessment)) is None:
        return None
    earlier = len(assessment.reviews) - 1
    superseding = f". Supersedes {earlier} earlier review{'s' * (earlier > 1)}" if earlier else ""
    return {
        "verdict": statements.VERDICTS[review.verdict],
        "clinician": lettering.prepare(review.clinician_name),
        "when": moment_text(review.created_at) + superseding,
        "texts": [
            (label, lettering.prepare(text))
            for label, text in (("Message to the patient", review.message), ("Therapy", review.therapy))
            if text
        ],
    }


def _not_reviewed(assessment: Assessment) -> str:
    if assessment.withdrawn_at:
        return f"Withdrawn on {moment_text(assessment.withdrawn_at)}. No review of it stands."
    if assessment.review is None:
        return statements.NOT_REVIEWED
    return f"{statements.NOT_REVIEWED} It has changed since it was last reviewed."


def _model(assessment: Assessment) -> str:
    if assessment.report is None or assessment.summary is None:
        return ""
    return f"Model {assessment.report.model_version}. {assessment.summary.error_rates or ''}"


def _measure(reading: Reading) -> dict[str, str]:
    return {
        "label": reading.measure.label,
        "value": reading.value_text.replace("-", "−") or "–",
        "unit": reading.measure.unit,
        "range": reading.range_text.replace("-", "−"),
        "flag": "unreliable" if reading.unreliable else reading.position or "",
    }

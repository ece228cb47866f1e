"""The one-page PDF. This chooses its words, and report.typ lays them out."""

import json
import subprocess
import sys
import textwrap
from datetime import date, datetime
from pathlib import Path
from typing import Any

from voxscreen.clinic.findings import RATINGS
from voxscreen.clinic.sittings.answers import Answers
from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.data_manager.exports import statements
from voxscreen.data_manager.exports.lettering import Lettering
from voxscreen.data_manager.findings.schemas import Findings
from voxscreen.results.readings import CHANNEL_NAMES, Reading
from voxscreen.runtime.fields import now

_TYPESETTER = (sys.executable, "-P", str(Path(__file__).with_name("typesetter.py")))
_TIMEOUT_S = 30
_LONGEST_FINDING = 400


def printed_report(assessment: Assessment, *, subtype: bool = False) -> bytes:
    lettering = Lettering()
    content = _content(assessment, lettering, subtype)
    request = json.dumps(content | {"font_files": list(map(str, lettering.font_files))}).encode()
    # Its errors may quote the page, so they are kept out of the log.
    return subprocess.run(
        _TYPESETTER, input=request, capture_output=True, check=True, timeout=_TIMEOUT_S
    ).stdout


def _content(assessment: Assessment, lettering: Lettering, subtype: bool) -> dict[str, Any]:
    patient, report = assessment.patient, assessment.report
    heading, meaning = statements.outcome_in_words(assessment)
    summary = assessment.summary and assessment.summary.model_dump()
    years = "year" if assessment.age_years == 1 else "years"
    return {
        "name": lettering.prepare(patient.name),
        "identifiers": [lettering.prepare(f"{each.system} {each.value}") for each in patient.identifiers],
        "withdrawn": assessment.withdrawn_at is not None,
        "details": [
            ("Born", _day(patient.birth_date)),
            (
                "Age at receipt" if assessment.date_uncertain else "Age at recording",
                f"{assessment.age_years} {years}",
            ),
            ("Sex", patient.sex.capitalize()),
            (
                "Date uncertain; received" if assessment.date_uncertain else "Recorded",
                _moment(assessment.recorded_at),
            ),
            ("Channels", ", ".join(CHANNEL_NAMES[channel] for channel in assessment.channels)),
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
            (label, lettering.prepare(textwrap.shorten(text, _LONGEST_FINDING, placeholder=" … (shortened)")))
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
            f"Printed {_moment(now())}",
        ],
    }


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
        "when": _moment(review.created_at) + superseding,
        "texts": [
            (label, lettering.prepare(text))
            for label, text in (("Message to the patient", review.message), ("Therapy", review.therapy))
            if text
        ],
    }


def _not_reviewed(assessment: Assessment) -> str:
    if assessment.withdrawn_at:
        return f"Withdrawn on {_moment(assessment.withdrawn_at)}. No review of it stands."
    if assessment.review is None:
        return statements.NOT_REVIEWED
    return f"{statements.NOT_REVIEWED} The result has been revised since it was last reviewed."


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


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _moment(moment: datetime) -> str:
    return f"{_day(moment)}, {moment:%H:%M} UTC"

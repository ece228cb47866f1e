"""Assessments made by hand, so that no test here depends on the bundled model."""

from datetime import UTC, date, datetime

import pytest

from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.results.profile import voice_profile
from voxscreen.results.readings import readings
from voxscreen.results.report import ModelFacts, Report
from voxscreen.results.summary import summarise

MOMENT = datetime(2026, 3, 5, 9, 30, tzinfo=UTC)
PATIENT, ASSESSMENT, CLINICIAN = (f"{digit * 8}-aaaa-4bbb-8ccc-{digit * 12}" for digit in "123")
SCORE = {
    "probability": 0.87,
    "weight": 0.8,
    "glcm_probability": 0.71,
    "csd_probability": 0.999,
    "drivers": {"noise": 2.0, "irregularity": 1.5, "instability": 0.1, "spectrum": -0.3},
}
REPORT = {
    "outcome": "pathological",
    "probability": 0.8312,
    "scores": {"voice": SCORE, "egg": SCORE | {"probability": 0.676, "weight": 0.2}},
    "voice_measures": {
        "f0_hz": 150.04,
        "f0_sd_semitones": 0.62,
        "jitter_local_pct": 3.1,
        "shimmer_local_pct": 11.8,
        "hnr_db": 13.98,
        "cpps_db": 6.4,
        "spectral_tilt_db_per_octave": -7.25,
        "voiced_fraction": 0.93,
        "voice_breaks": 0,
        "phonation_s": 3.2,
        "signal_type": 3,
        "cape_v_severity": 61.2,
        "unreliable": ("jitter_local_pct", "shimmer_local_pct"),
    },
    "egg_measures": {"f0_hz": 150.2, "contact_quotient": 0.31, "jitter_local_pct": 2.9},
    "subtype": {"closer_to": "edema", "accuracy": 0.74},
    "problems": (),
    "model_version": "test-model",
}
RANGES = [
    ("voice", "f0_hz", "female", 160, 260),
    ("voice", "f0_hz", "male", 85, 165),
    ("voice", "f0_hz", "any", 85, 260),
    ("voice", "jitter_local_pct", "any", 0.1, 0.9),
    ("voice", "hnr_db", "any", 14.01, 30),
    ("voice", "cpps_db", "any", 11, 20),
    ("voice", "spectral_tilt_db_per_octave", "any", -12, -4),
    ("egg", "jitter_local_pct", "any", 0.1, 1.2),
]


@pytest.fixture(scope="session")
def facts():
    return _facts()


def _facts():
    fields = "channel", "measure", "sex", "low", "high"
    return ModelFacts(
        version="test-model",
        error_rates="In this made-up trial, 9% of pathological voices were called healthy.",
        healthy_below=0.3,
        pathological_from=0.7,
        reference_ranges=[dict(zip(fields, limits, strict=True)) for limits in RANGES],
        csd_means=(),
    )


def build_assessment(name="Ann Example", sex="female", report=(), reviews=(), identifiers=(), **changes):
    """`report` is what differs from REPORT, or None for no report; each review likewise."""
    report = None if report is None else REPORT | dict(report)
    review = {
        "id": "r",
        "revision": 1 if report else 0,
        "verdict": "pathological",
        "message": "",
        "therapy": "",
    }
    review |= {"clinician_id": CLINICIAN, "clinician_name": "Test Clinician", "created_at": MOMENT}
    reviews = [review | each for each in reviews]
    patient = {"id": PATIENT, "name": name, "birth_date": date(1961, 7, 2), "sex": sex, "created_at": MOMENT}
    patient |= {"identifiers": identifiers, "former_ids": [], "version": 1}
    summary = report and summarise(Report(**report), _facts())
    fields = {
        "summary": summary,
        "thresholds": None,
        "id": ASSESSMENT,
        "patient_id": PATIENT,
        "patient": patient,
        "recorded_at": MOMENT,
        "date_uncertain": False,
        "status": "decided" if report else "pending",
        "revision": 1 if report else 0,
        "channels": ["voice", "egg"],
        "outcome": report and report["outcome"],
        "probability": report and report["probability"],
        "priority": "routine",
        "repeated_retakes": False,
        "has_failure": False,
        "escalated": False,
        "reviewed": bool(reviews),
        "verdict": reviews[-1]["verdict"] if reviews else None,
        "report": report,
        "review": reviews[-1] if reviews else None,
        "reviews": reviews,
        "age_years": 64,
        "cautions": [],
        "answers": {},
        "recordings": [],
        "withdrawn_at": None,
        "corrections": [],
        "answer_sets": [],
        "delivery": dict.fromkeys(("phone_seen_at", "delivered_at", "read_at"))
        | {"has_phone": True, "consent_withdrawn": False},
        "findings": None,
        "earlier_findings": [],
        "revisions": [{"revision": 1, "created_at": MOMENT, "report": report, "summary": summary}]
        if report
        else [],
    }
    measured = readings(report and Report(**report), _facts(), sex)
    return Assessment(**fields | changes, readings=measured, profile=voice_profile(measured))


@pytest.fixture(scope="session")
def assessment():
    return build_assessment

"""A model's record counts the caller's adults, under one model, and nothing that was withdrawn."""

from datetime import UTC, datetime

import sqlalchemy as sa
from prometheus_client import REGISTRY

from tests.support import sounds
from tests.support.clinic import Clinic, ok, refused
from tests.support.fixtures import IN_PROCESS
from tests.support.in_process import InProcess
from voxscreen.clinic.assessments import change, lock_assessment, open_assessment
from voxscreen.clinic.tables import models
from voxscreen.screening.model import load_model

VERSION = load_model().version


def counts(estimate):
    return estimate["count"], estimate["total"]


@IN_PROCESS
def test_what_is_counted(clinic):
    clinician, context = clinic.new_user(), clinic.deployment.context
    phone = clinician.pair(clinician.enrol("Counted Adult"))

    def screened(verdict=None, sender=phone, **sound):
        assessment = clinician.settled(sender.upload(voice=sounds.voice(**sound)))
        if verdict:
            ok(clinician.review(assessment, verdict))
        return assessment["id"]

    def confirm(assessment_id, finding):
        with context.database.write() as connection:
            change(context, connection, lock_assessment(connection, assessment_id), confirmed=finding)

    phone.upload(voice=sounds.silence())
    confirm(screened("healthy"), "pathological")
    screened("healthy", hoarse=True)
    screened("pathological", hoarse=True)
    screened("retake")
    screened()
    screened("healthy", clinician.pair(clinician.enrol("A Child", f"{datetime.now(UTC).year - 9}-01-01")))
    confirm(mistaken := screened("pathological"), "pathological")
    ok(clinician.post(f"/v1/assessments/{mistaken}/withdraw", json={"reason": "Not theirs"}))
    older = screened("pathological")
    with context.database.write() as connection:
        connection.execute(
            sa.insert(models), {"version": "older", "facts": load_model().facts.model_dump(mode="json")}
        )
        change(context, connection, lock_assessment(connection, older), model_version="older")
    phone = clinician.pair(clinician.enrol("Silent Adult"))
    phone.upload(voice=sounds.silence())

    clinic.deployment.do_chores()
    record = ok(clinician.get("/v1/performance"))
    assert [(model["version"], model["running"]) for model in record["models"]] == [
        (VERSION, True),
        ("older", False),
    ]
    assert (record["model_version"], record["assessments"]) == (VERSION, 6)
    figures = "agreed", "missed", "false_alarms"
    assert [counts(record["verdicts"][name]) for name in figures] == [(2, 3), (0, 1), (1, 2)]
    assert [counts(record["confirmed"][name]) for name in figures] == [(0, 1), (1, 1), (0, 0)]
    figures = "borderline", "retake", "retried", "flagged_wait_s", "healthy_wait_s"
    assert [counts(record[name]) for name in figures] == [(0, 6), (1, 6), (2, 6), (2, 2), (2, 3)]
    assert (record["retake"]["value"], record["drift"]["level"]) == (None, None)

    record = ok(clinician.get("/v1/performance", params={"model_version": "older"}))
    assert (record["assessments"], counts(record["verdicts"]["missed"])) == (1, (1, 1))
    stranger = clinic.new_user()
    assert ok(stranger.get("/v1/performance"))["assessments"] == 0
    refused(stranger.get("/v1/performance", params={"model_version": "older"}), 404)


@IN_PROCESS
def test_an_admin_and_prometheus_are_told_which_model_runs(clinic):
    clinic.deployment.do_chores()
    assert [model["version"] for model in ok(clinic.admin.get("/v1/status"))["models"]] == [VERSION]
    assert REGISTRY.get_sample_value("voxscreen_model_info", {"version": VERSION}) == 1


def test_a_drift_reaches_the_clinician_and_prometheus(tmp_path):
    with InProcess(tmp_path) as deployment:
        clinician, context = Clinic(deployment).new_user(), deployment.context
        patients = [clinician.enrol(f"Patient {number}") for number in range(20)]

        def after_scores_of(probability):
            scored = {"model_version": VERSION, "outcome": "borderline", "probability": probability}
            with context.database.write() as connection:
                for patient in patients:
                    opening = {"patient_id": patient, "recorded_at": datetime.now(UTC), "priority": "routine"}
                    open_assessment(context, connection, **opening, **scored)
            deployment.do_chores()
            alerts = ok(clinician.get("/v1/performance"))["drift"]["alerts"]
            return alerts, REGISTRY.get_sample_value("voxscreen_score_drift", {"version": VERSION})

        assert after_scores_of(0.25) == after_scores_of(0.25) == ([], 0)
        after_scores_of(0.75)
        assert after_scores_of(0.75) == (["higher"], 1)

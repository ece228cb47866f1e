"""Bulk work goes in short transactions. One that is cut short leaves a sound clinic, and can be repeated."""

import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import PASSWORD, ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic import care_teams
from voxscreen.data_manager.inbox import queries as inbox
from voxscreen.data_manager.patients import erasing
from voxscreen.errors import Unavailable

pytestmark = IN_PROCESS


@pytest.fixture
def turns(clinic, monkeypatch):
    """Counts the transactions of bulk work. `before` maps a transaction's number to what happens first."""
    database, seen = clinic.deployment.context.database, SimpleNamespace(count=0, before={})
    write = database.write_in_bulk

    @contextmanager
    def counted():
        seen.count += 1
        seen.before.pop(seen.count, lambda: None)()
        with write() as connection:
            yield connection

    monkeypatch.setattr(database, "write_in_bulk", counted)
    return seen


def outage():
    raise Unavailable("the database is down")


def add_warning_signs(clinician, patient, count):
    phone = clinician.pair(patient)
    for number in range(count):
        ok(phone.post("/v1/me/answers", json={"trouble_breathing": True, "sitting": str(number)}))
    return phone


def ids(clinician, path):
    return {item["id"] for item in clinician.items(path)}


@pytest.fixture
def handover(clinic, monkeypatch):
    """Three patients of two assessments each, which is one patient a transaction."""
    monkeypatch.setattr(care_teams, "ASSESSMENTS_AT_ONCE", 3)
    leaver, successor = clinic.new_user(), clinic.new_user()
    patients = [leaver.enrol(name) for name in ("Ann", "Bo", "Cy")]
    for patient in patients:
        add_warning_signs(leaver, patient, 2)
    path = f"/v1/users/{leaver.id}/deactivate"
    return SimpleNamespace(
        **locals(), ask=lambda: clinic.admin.post(path, json={"handover_to": successor.id})
    )


def test_a_handover_that_is_cut_short_is_finished_by_asking_again(clinic, handover, turns):
    leaver, successor = handover.leaver, handover.successor
    listed, turns.before[2] = ids(leaver, "/v1/assessments"), outage
    refused(handover.ask(), 503)
    refused(leaver.get("/v1/patients"), 401)
    assert ids(successor, "/v1/patients") == {handover.patients[0]}
    ok(handover.ask(), 204)
    assert (turns.count, len(listed), ids(successor, "/v1/assessments")) == (4, 6, listed)
    for patient in handover.patients:
        assert len(successor.items(f"/v1/patients/{patient}/audit", action="hand_over")) == 1
    clinic.deployment.do_chores()
    assert {item["assessment_id"] for item in successor.items("/v1/notifications")} == listed


def test_a_refusal_for_the_last_patient_moves_none(clinic, handover):
    leaver, successor = handover.leaver, handover.successor
    for patient in handover.patients[:2]:
        ok(leaver.put(f"/v1/patients/{patient}/care-team/{successor.id}"))
    ok(leaver.post("/v1/account/password", json={"password": PASSWORD, "new_password": PASSWORD * 2}))
    assert refused(clinic.admin.post(handover.path), 409, "handover_required")["patients"] == 1
    refused(handover.ask(), 409, "operator_needed")
    assert ids(leaver, "/v1/patients") == set(handover.patients)


def test_activating_a_leaver_ends_their_handover(clinic, handover, turns):
    turns.before[2] = lambda: ok(clinic.admin.post(f"/v1/users/{handover.leaver.id}/activate"))
    refused(handover.ask(), 409, "activated")
    assert ids(clinic.log_in(handover.leaver.email), "/v1/patients") == set(handover.patients[1:])


def test_an_erasure_that_is_cut_short_is_in_the_trail_and_leaves_no_audio_once_repeated(
    clinic, clinician, patient, turns, monkeypatch
):
    monkeypatch.setattr(erasing, "ASSESSMENTS_AT_ONCE", 2)
    objects, path = clinic.deployment.data_dir / "objects", f"/v1/patients/{patient}"
    others = set(objects.glob("*/*/*"))
    phone = clinician.pair(patient)
    sent = [phone.upload(voice=sounds.silence(), sitting=str(number)) for number in range(5)]
    own = set(objects.glob("*/*/*")) - others
    turns.before[2] = outage
    refused(clinician.delete(path), 503)
    assert ids(clinician, f"{path}/assessments") == set(sent[2:])
    assert clinician.items(f"{path}/audit", action="begin_erasure")
    ok(clinician.delete(path), 204)
    refused(clinician.get(path), 404)
    clinic.deployment.do_chores()
    assert len(own) == 5 and not any(file.exists() for file in own)


def test_a_long_inbox_is_marked_read_in_parts(clinic, turns, monkeypatch):
    monkeypatch.setattr(inbox, "_MARKED_AT_ONCE", 2)
    clinician = clinic.new_user()
    add_warning_signs(clinician, clinician.enrol(), 4)
    newest, next_newest, *_ = clinician.items("/v1/notifications")
    ok(clinician.post("/v1/notifications/read", json={"up_to": next_newest["id"]}))
    assert (turns.count, clinician.items("/v1/notifications", unread=True)) == (2, [newest])


def test_no_chore_scans_a_table_that_grows_with_the_clinic(clinic, monkeypatch):
    """Each runs every half minute, and some hold SQLite's one write lock meanwhile."""
    context, statements = clinic.deployment.context, []
    monkeypatch.setattr(
        context, "settings", context.settings.model_copy(update={"audio_retention_days": 9000})
    )

    def note(connection, cursor, text, values, _, many):
        statements.append((text, values[0] if many else values))

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        clinic.deployment.do_chores()
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    with context.database.read() as connection:
        plans = [
            connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {text}", row).all() for text, row in statements
        ]
    steps = {step.detail for plan in plans for step in plan}
    growing = "assessments|worklist|recordings|events|inbox|changes|audit|schedules"
    # A partial index holds only the rows that await the chore.
    scan = re.compile(rf"SCAN ({growing})\b(?!.*(catch_up|unnumbered))")
    assert any("inbox" in step for step in steps) and not list(filter(scan.match, steps))


def test_a_chore_leaves_the_rest_of_its_backlog_to_the_next_round(clinic, monkeypatch):
    assert list(clinic.deployment.context.for_a_while("abc")) == ["a", "b", "c"]
    monkeypatch.setattr("voxscreen.runtime.context._CHORE_S", -1)
    assert list(clinic.deployment.context.for_a_while("abc")) == ["a"]

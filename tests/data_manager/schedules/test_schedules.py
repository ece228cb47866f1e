"""When a recording is due, what counts as one, and who is shown as overdue."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic import tables
from voxscreen.runtime.fields import now
from voxscreen.runtime.time_zones import day_in

pytestmark = IN_PROCESS


def day(days):
    return str(now().date() + timedelta(days=days))


def plan(clinician, patient, due_in, every_days=7, **more):
    body = {"every_days": every_days, "next_due_on": day(due_in)} | more
    return ok(clinician.put(f"/v1/patients/{patient}/schedule", json=body))["schedule"]


def due_on(clinician, patient):
    return ok(clinician.get(f"/v1/patients/{patient}/schedule"))["schedule"]["due_on"]


def overdue(clinician):
    return [item["patient_id"] for item in clinician.items("/v1/overdue")]


def records(sender, days_ago=0, path="/v1/recordings", **files):
    files = files or {"voice": sounds.voice()}
    return sender.upload(path, recorded_at=now() - timedelta(days=days_ago), **files)


@pytest.fixture
def patient(clinic, clinician):
    """Enrolled long ago, so that their phone may send a recording of any recent day."""
    patient = clinician.enrol()
    with clinic.deployment.engine().begin() as connection:
        enrolled = sa.update(tables.patients).filter_by(id=patient)
        connection.execute(enrolled, {"created_at": now() - timedelta(days=300)})
    return patient


def test_a_recording_moves_the_date_for_the_team_and_the_patient(clinician, patient, phone):
    assert ok(phone.get("/v1/me/schedule")) == {"due_on": None, "is_due": False}
    assert plan(clinician, patient, 0)["days_overdue"] == 0
    assert patient not in overdue(clinician)
    assert ok(phone.get("/v1/me/schedule")) == {"due_on": day(0), "is_due": True}
    assert plan(clinician, patient, -3)["days_overdue"] == 3
    assert patient in overdue(clinician)
    records(phone)
    assert patient not in overdue(clinician)
    assert ok(phone.get("/v1/me/schedule")) == {"due_on": day(7), "is_due": False}

    assert plan(clinician, patient, 1)["due_on"] == day(1)
    assert plan(clinician, patient, 0, every_days=14)["due_on"] == day(14)
    assert plan(clinician, patient, 0, ends_on=day(6))["due_on"] is None
    for _ in range(2):
        ok(clinician.delete(f"/v1/patients/{patient}/schedule"), 204)
    assert ok(clinician.get(f"/v1/patients/{patient}/schedule")) == {"schedule": None}


def test_only_a_usable_recording_counts_and_from_the_day_it_was_made(clinician, patient, phone):
    plan(clinician, patient, -20)
    records(phone, 30)
    answered = ok(phone.post("/v1/me/answers", json={"neck_lump": True}))["assessment_id"]
    ok(clinician.review(clinician.settled(answered), "pathological"))
    too_hoarse = records(phone, 5, voice=sounds.silence())
    undated = {"files": {"voice": sounds.voice(seed=1)}, "data": {"date_uncertain": "true"}}
    ok(phone.post("/v1/recordings", **undated))
    assert due_on(clinician, patient) == day(-20)
    records(phone, 15, voice=sounds.voice(seed=2))
    assert due_on(clinician, patient) == day(-8)

    ok(clinician.review(clinician.settled(too_hoarse), "pathological"))
    assert due_on(clinician, patient) == day(2)
    sent_back = records(phone, 2, voice=sounds.voice(seed=3))
    assert due_on(clinician, patient) == day(5)
    ok(clinician.review(clinician.settled(sent_back), "retake"))
    assert due_on(clinician, patient) == day(2)
    ok(clinician.post(f"/v1/assessments/{too_hoarse}/withdraw", json={"reason": "Not theirs"}))
    assert due_on(clinician, patient) == day(-8)
    assert patient in overdue(clinician)
    records(clinician, path=f"/v1/patients/{patient}/recordings", voice=sounds.voice(seed=4))
    assert due_on(clinician, patient) == day(7)


@pytest.mark.parametrize("withdrawing", [False, True])
def test_a_patient_who_withdraws_consent_is_not_chased(clinician, patient, phone, withdrawing):
    plan(clinician, patient, -3)
    ok(phone.post("/v1/me/disconnect", json={"withdraw_consent": withdrawing}))
    assert (patient in overdue(clinician)) != withdrawing
    assert (ok(clinician.get(f"/v1/patients/{patient}/schedule"))["schedule"] is None) == withdrawing


def test_the_overdue_follow_the_care_team_and_come_in_pages(clinic):
    first, second = clinic.new_user(), clinic.new_user()
    patients = [first.enrol() for _ in range(4)]
    ok(first.pair(patients[2]).post("/v1/me/disconnect", json={"withdraw_consent": True}))
    for patient, due_in in zip(patients, (-9, -5, -1, 0), strict=True):
        plan(first, patient, due_in)
    first.pair(patients[1])
    first.offer_pairing(patients[0])
    page = ok(first.get("/v1/overdue", params={"limit": 2}))
    listed = page["items"] + first.items("/v1/overdue", cursor=page["next_cursor"])
    assert [(item["patient_id"], item["days_overdue"], item["has_device"]) for item in listed] == list(
        zip(patients, (9, 5, 1), (False, True, False), strict=False)
    )
    assert [item["consent_withdrawn"] for item in listed] == [False, False, True]
    assert ok(first.get("/v1/overdue/count")) == {"count": 3, "more": False}
    assert overdue(second) == []
    ok(first.put(f"/v1/patients/{patients[1]}/care-team/{second.id}"))
    ok(first.delete(f"/v1/patients/{patients[1]}/care-team/{first.id}"))
    ok(first.delete(f"/v1/patients/{patients[2]}"))
    assert (overdue(first), overdue(second)) == (patients[:1], patients[1:2])
    ok(clinic.admin.post(f"/v1/users/{first.id}/deactivate", json={"handover_to": second.id}))
    assert overdue(second) == patients[:2]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_day_is_the_clinics_own(clinician, patient, phone, zone):
    today = day_in(zone, now())
    for late in (0, 1):
        plan(clinician, patient, 0, next_due_on=str(today - timedelta(days=late)), time_zone=zone)
        assert (patient in overdue(clinician)) == late
    records(phone)
    assert due_on(clinician, patient) == str(today + timedelta(days=7))


@pytest.mark.parametrize(
    "fault",
    [{"every_days": 0}, {"next_due_on": "9999-12-31"}, {"ends_on": day(-2)}, {"time_zone": "../Berlin"}],
)
def test_a_schedule_that_cannot_work_is_refused_at_its_field(clinician, patient, fault):
    body = {"every_days": 7, "next_due_on": day(0)} | fault
    problem = refused(clinician.put(f"/v1/patients/{patient}/schedule", json=body), 422)
    assert [error["field"] for error in problem["errors"]] == list(fault)


def test_the_date_follows_a_move_a_corrected_date_and_a_merge(clinician, patient, phone):
    other, kept = clinician.enrol(), clinician.enrol()
    for each in (patient, other):
        plan(clinician, each, -10)
    sent = records(phone, voice=sounds.voice(seed=5))
    moving = {"patient_id": other, "reason": "Theirs"}
    moved = ok(clinician.post(f"/v1/assessments/{sent}/move", json=moving))["id"]
    assert (due_on(clinician, patient), due_on(clinician, other)) == (day(-10), day(7))
    dating = {"recorded_at": str(now() - timedelta(days=9)), "reason": "An old memo"}
    ok(clinician.put(f"/v1/assessments/{moved}/date", json=dating))
    assert due_on(clinician, other) == day(-2)
    for into, duplicate in ((patient, other), (kept, patient)):
        ok(clinician.post(f"/v1/patients/{into}/merge", json={"duplicate_id": duplicate}))
        assert due_on(clinician, into) == day(-2)
        assert into in overdue(clinician) and duplicate not in overdue(clinician)


def test_a_schedule_that_has_run_out_gives_way_to_a_duplicates_that_is_running(clinician, patient, phone):
    duplicate = clinician.enrol()
    plan(clinician, patient, 0, ends_on=day(1))
    records(phone, voice=sounds.voice(seed=6))
    assert due_on(clinician, patient) is None
    plan(clinician, duplicate, 30)
    ok(clinician.post(f"/v1/patients/{patient}/merge", json={"duplicate_id": duplicate}))
    assert due_on(clinician, patient) == day(30)

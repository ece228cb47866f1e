from datetime import timedelta

import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.clinic import tables
from voxscreen.clinic.corrections.moving import COPIED, RESULTS
from voxscreen.ml_worker import service as ml_worker
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.columns import metadata

CHILD = f"{now().year - 9}-01-01"


def move(clinician, assessment_id, patient_id, **more):
    body = {"patient_id": patient_id, "reason": "It is Bea's"} | more
    return clinician.post(f"/v1/assessments/{assessment_id}/move", json=body)


def test_the_right_patient_gets_the_recordings_and_none_of_the_advice(clinician, patient, phone):
    right = clinician.enrol("Bea", sex="male")
    sent = {"voice": sounds.stereo(hoarse=True), "answers": {"neck_lump": True}, "key": "once"}
    before = clinician.settled(phone.upload(**sent))
    wrong = before["id"]
    ok(clinician.review(before, "pathological", message="Dear Ann"), 201)
    ok(
        clinician.put(
            f"/v1/assessments/{wrong}/findings", json={"note": "Ann smokes", "confirmed": "healthy"}
        )
    )

    moved = ok(move(clinician, wrong, right))
    assert ok(move(clinician, wrong, right))["id"] == moved["id"]
    refused(move(clinician, wrong, patient), 409, "moved")
    for name in ("report", "revisions", "recordings", "answers", "priority", "outcome", "recorded_at"):
        assert moved[name] == before[name]
    assert moved["readings"] != before["readings"]
    assert (moved["patient_id"], moved["reviewed"], moved["withdrawn_at"]) == (right, False, None)
    assert "Ann" not in str(moved) and "Bea's" not in str(moved)
    assert [entry["id"] for entry in clinician.items("/v1/assessments", worrying=True)] == [moved["id"]]
    told = {(each["kind"], each["patient_id"]) for each in clinician.items("/v1/notifications")}
    assert told == {("decision", right), ("warning_sign", right)}
    assert clinician.pair(right).items("/v1/me/messages") == phone.items("/v1/me/messages") == []
    assert len(ok(phone.get("/v1/me/messages"))["withdrawn"]) == 1

    left = clinician.settled(wrong)
    assert left["withdrawn_at"] and left["findings"]["note"] == "Ann smokes"
    assert not (left["report"] or left["recordings"] or left["outcome"] or any(left["answers"].values()))
    assert (
        ok(clinician.get(f"/v1/assessments/{wrong}/fhir"))["entry"][0]["resource"]["status"]
        == "entered-in-error"
    )
    for whose, action in ((patient, "move_assessment_away"), (right, "move_assessment_here")):
        assert action in {entry["action"] for entry in clinician.items(f"/v1/patients/{whose}/audit")}

    assert phone.upload(**sent) == wrong
    assert phone.settled_for_device(wrong)["status"] == "decided"
    assert clinician.items("/v1/assessments", patient_id=patient) == []


@pytest.mark.parametrize("erased", ["wrong", "right"])
def test_the_audio_goes_with_the_right_patient_and_only_with_them(clinician, patient, phone, stored, erased):
    right, before = clinician.enrol(), stored()
    wrong = phone.upload(voice=sounds.voice())
    moved = ok(move(clinician, wrong, right))
    ok(clinician.delete(f"/v1/patients/{patient if erased == 'wrong' else right}"), 204)
    audio = clinician.get(f"/v1/recordings/{moved['recordings'][0]['id']}/original")
    if erased == "wrong":
        assert audio.content == sounds.voice() and clinician.settled(moved["id"])["report"] == moved["report"]
    else:
        assert audio.status_code == 404 and stored() == before and clinician.settled(wrong)["withdrawn_at"]


def test_one_that_is_moved_while_it_is_scored_is_decided_for_the_right_patient(
    clinic, clinician, phone, monkeypatch
):
    child, moves = clinician.enrol(birth_date=CHILD), []
    monkeypatch.setattr(clinic.deployment, "paused", True)
    wrong = phone.upload(voice=sounds.voice(hoarse=True))

    def score(*arguments, score=ml_worker.score_channel):
        moves.append(ok(move(clinician, wrong, child)))
        return score(*arguments)

    monkeypatch.setattr(ml_worker, "score_channel", score)
    clinic.deployment.work()
    decided = clinician.settled(moves[0]["id"])
    assert (moves[0]["status"], decided["revision"], decided["outcome"]) == ("pending", 1, "borderline")
    assert clinician.settled(wrong)["report"] is None
    assert [each["patient_id"] for each in clinician.items("/v1/notifications")] == [child]


def test_it_is_decided_again_for_a_child_and_may_take_its_findings(clinician, phone):
    wrong = phone.upload(voice=sounds.voice(hoarse=True), recorded_at=now() - timedelta(days=9))
    ok(clinician.put(f"/v1/assessments/{wrong}/findings", json={"vhi_10": 12}))
    refused(
        move(clinician, wrong, clinician.enrol(birth_date=str(now().date()))), 422, "recorded_before_birth"
    )
    moved = clinician.settled(
        ok(move(clinician, wrong, clinician.enrol(birth_date=CHILD), with_findings=True))["id"]
    )
    assert (moved["revision"], moved["outcome"], moved["findings"]["vhi_10"]) == (2, "borderline", 12)
    assert clinician.settled(wrong)["findings"] is None


def test_it_needs_both_care_teams_and_gives_nobody_access_unasked(clinic, clinician, patient, phone):
    colleague, wrong = clinic.new_user(name="Dr Other"), phone.upload(voice=sounds.voice())
    right = colleague.enrol()
    refused(move(clinician, wrong, right), 404)
    refused(move(colleague, wrong, right), 404)
    refused(move(clinician, wrong, patient), 422, "same_patient")
    ok(colleague.put(f"/v1/patients/{right}/care-team/{clinician.id}"))
    problem = refused(move(clinician, wrong, right), 409, "care_teams_differ")
    assert "Dr Other" in problem["detail"] and not clinician.settled(wrong)["withdrawn_at"]
    moved = ok(move(clinician, wrong, right, share_with=problem["share_with"]))
    assert [entry["id"] for entry in colleague.items("/v1/assessments")] == [moved["id"]]
    refused(colleague.get(f"/v1/assessments/{wrong}"), 404)


def test_answers_that_came_alone_move_too(clinician, phone):
    def answer():
        reply = phone.post(
            "/v1/me/answers", json={"trouble_breathing": True}, headers={"Idempotency-Key": "k"}
        )
        return ok(reply, 202)["assessment_id"]

    wrong = answer()
    moved = ok(move(clinician, wrong, clinician.enrol()))
    assert (moved["priority"], moved["answers"]["trouble_breathing"]) == ("urgent", True)
    assert answer() == wrong and not any(clinician.settled(wrong)["answers"].values())
    assert [entry["id"] for entry in clinician.items("/v1/assessments")] == [moved["id"]]


def test_the_trend_follows_a_move(clinician, patient, phone):
    for days_ago in (40, 30, 20, 10):
        last = phone.upload(
            voice=sounds.voice(hoarse=days_ago == 10), recorded_at=now() - timedelta(days=days_ago)
        )
    assert clinician.settled(last)["worsening"]
    moved = ok(move(clinician, last, clinician.enrol()))
    trend = ok(clinician.get(f"/v1/patients/{patient}/trend"))
    assert (len(trend["points"]), trend["worsened"], moved["worsening"]) == (3, False, None)


def test_one_that_was_withdrawn_by_mistake_can_be_entered_again(clinician, patient, phone):
    sent = phone.upload(voice=sounds.voice(), key="once")
    ok(clinician.post(f"/v1/assessments/{sent}/withdraw", json={"reason": "A slip"}))
    again = ok(move(clinician, sent, patient))
    assert [(each["id"], each["outcome"]) for each in clinician.items("/v1/assessments")] == [
        (again["id"], "healthy")
    ]


def test_the_same_file_twice_is_pointed_out_within_the_callers_patients(clinic, clinician, patient, phone):
    def duplicates(of):
        return [each["assessment_id"] for each in clinician.items(f"/v1/assessments/{of}/duplicates")]

    stranger, file = clinic.new_user(), sounds.voice(seed=31)
    stranger.pair(stranger.enrol()).upload(voice=file)
    first = phone.upload(voice=file)
    assert duplicates(first) == duplicates(phone.upload(voice=sounds.voice(seed=32))) == []
    second, third = phone.upload(voice=file), clinician.pair(clinician.enrol()).upload(voice=file)
    assert duplicates(first) == [second, third]
    ok(clinician.post(f"/v1/assessments/{second}/withdraw", json={"reason": "Twice"}))
    assert duplicates(third) == [first]


def test_a_move_forgets_nothing_that_an_assessment_has():
    its_own = {
        "id",
        "patient_id",
        "created_at",
        "sitting",
        "withdrawn_at",
        "verdict",
        "reviewed",
        "confirmed",
    }
    worked_out = {"minor", "rank", "escalate_at", "escalated", "repeated_retakes", "worsening"}
    assert set(tables.assessments.c.keys()) == {*COPIED, *RESULTS, *its_own, *worked_out}
    handed_over = {"uploads", "recordings", "revisions", "findings"}
    left_behind = {"reviews", "events", "corrections", "worklist", "changes"}
    assert {
        name for name, table in metadata.tables.items() if "assessment_id" in table.c
    } == handed_over | left_behind

"""Polling the worklist, a patient's assessments by date, and finding a name."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.data_manager.worklist import routes

pytestmark = IN_PROCESS


def test_a_poll_reads_the_list_only_after_a_change(clinic, monkeypatch):
    clinician, colleague, reads, etag = clinic.new_user(), clinic.new_user(), [], ""
    monkeypatch.setattr(routes, "_TRUSTED_S", float("inf"))
    monkeypatch.setattr(
        routes, "worklist_page", lambda *a, read=routes.worklist_page: reads.append(1) or read(*a)
    )

    def poll():
        nonlocal etag
        reads.clear()
        reply = clinician.get("/v1/assessments", headers={"If-None-Match": etag})
        etag = reply.headers["etag"]
        return reply.status_code, len(reads)

    patient = colleague.enrol("Polled Patient")
    path, phone = f"/v1/patients/{patient}", colleague.pair(patient)
    first = phone.upload(voice=sounds.voice())
    details = {"name": "Polled Anew", "birth_date": "1970-01-01", "sex": "male"}
    changes = [
        lambda: None,
        lambda: ok(colleague.put(f"{path}/care-team/{clinician.id}")),
        lambda: phone.upload(voice=sounds.voice(hoarse=True)),
        lambda: ok(colleague.review(colleague.settled(first))),
        lambda: ok(colleague.put(path, json=details)),
        lambda: ok(colleague.post(f"/v1/assessments/{first}/withdraw", json={"reason": "Not theirs"})),
        lambda: ok(colleague.delete(f"{path}/care-team/{clinician.id}")),
        lambda: ok(colleague.put(f"{path}/care-team/{clinician.id}")),
        lambda: ok(colleague.delete(path)),
    ]
    for number, change in enumerate(changes):
        change()
        if number % 2:
            clinic.deployment.do_chores()
        assert [poll(), poll()] == [(200, 1), (304, 0)], number
    colleague.pair(colleague.enrol("Somebody Else's")).upload(voice=sounds.voice())
    assert poll() == (304, 0)
    assert colleague.get("/v1/assessments", headers={"If-None-Match": etag}).status_code == 200


def test_a_patients_assessments_can_be_listed_by_date(clinic, clinician, patient, phone):
    ids = [
        phone.upload(
            voice=sounds.voice(hoarse=days == 2), recorded_at=datetime.now(UTC) - timedelta(days=days)
        )
        for days in (1, 2, 3)
    ]
    query = {"patient_id": patient, "order": "newest", "limit": 2}
    page = ok(clinician.get("/v1/assessments", params=query))
    rest = clinician.items("/v1/assessments", **query, cursor=page["next_cursor"])
    assert [entry["id"] for entry in page["items"] + rest] == ids
    assert clinician.items("/v1/assessments", patient_id=patient)[0]["id"] == ids[1]
    assert [entry["id"] for entry in clinician.items("/v1/assessments", **query, worrying=True)] == [ids[1]]
    assert clinic.new_user().items("/v1/assessments", **query) == []
    refused(clinician.get("/v1/assessments", params={"order": "newest"}), 422)


@pytest.mark.parametrize(
    ("name", "found_by", "missed_by"),
    [
        ("Siobhán O’Neil", ["neil", "oneil", "o'ne", "O Neil", "neil siob", "O´Neil"], ["eil", "neil sean"]),
        ("Anne-Marie d'Arc", ["arc", "marie", "annemarie", "anne-marie arc", "darc"], ["rie", "'"]),
        ("王小明", ["小明", "王", "明", "王小明", "王 小明", "小明 王"], ["王明", "大明"]),
        ("山田 はなこ", ["はなこ", "山田はなこ", "田"], ["はるこ"]),
        ("김민준", ["민준", "김", "김민준"], ["민수"]),
        ("علی\u200cرضا کریمی", ["رضا", "علیرضا", "علی\u200cرضا", "علی رضا"], ["ضا"]),
        (" ".join(f"{letter}x" for letter in "abcdefghijklmn"), ["nx", "n a", "mx nx ax"], ["ax zx"]),
    ],
)
def test_a_name_is_found_by_the_start_of_any_part(clinician, name, found_by, missed_by):
    patient = clinician.enrol(name)

    def finds(search):
        return patient in [each["id"] for each in clinician.items("/v1/patients", q=search)]

    assert list(filter(finds, found_by + missed_by)) == found_by

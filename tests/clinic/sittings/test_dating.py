"""A date that cannot be relied on is marked, and then decides nothing."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pypdfium2
import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).replace(microsecond=0)


def send(sender, path="/v1/recordings", part="voice", hoarse=False, **fields):
    data = sounds.egg() if part == "egg" else sounds.voice(hoarse)
    return sender.post(path, files={part: data}, data={name: str(value) for name, value in fields.items()})


def sent(*arguments, **options):
    return ok(send(*arguments, **options), 202)["assessment_id"]


@pytest.mark.parametrize(
    ("in_clinic", "days", "doubted", "uncertain"),
    [
        (False, 360, False, False),
        (False, 400, False, True),
        (False, 3, True, True),
        (True, 3000, False, False),
        (True, 9000, False, True),
    ],
)
def test_which_dates_are_relied_on(clinician, patient, phone, in_clinic, days, doubted, uncertain):
    sender = (clinician, f"/v1/patients/{patient}/recordings") if in_clinic else (phone,)
    claimed = ago(days)
    assessment = clinician.settled(sent(*sender, recorded_at=claimed, date_uncertain=doubted))
    (recording,) = assessment["recordings"]
    assert assessment["date_uncertain"] is recording["date_uncertain"] is uncertain
    assert datetime.fromisoformat(recording["claimed_at" if uncertain else "recorded_at"]) == claimed
    assert (datetime.fromisoformat(assessment["recorded_at"]) > ago(0.01)) is uncertain


@pytest.mark.parametrize("impossible", [ago(-1), "1970-01-01T00:05:00Z", "0001-01-01T00:00:00+14:00"])
def test_no_clock_keeps_a_warning_sign_or_a_doubted_recording_out(clinician, phone, impossible):
    assert "date_uncertain" in refused(send(phone, recorded_at=impossible), 422)["detail"]
    assert clinician.settled(sent(phone, recorded_at=impossible, date_uncertain=True))["date_uncertain"]
    urgent = clinician.settled(
        sent(phone, recorded_at=impossible, answers=json.dumps({"trouble_breathing": True}))
    )
    assert (urgent["priority"], urgent["date_uncertain"]) == ("urgent", True)


@pytest.mark.parametrize(("first", "second"), [(True, False), (False, True), (True, True)])
def test_it_fuses_with_nothing(phone, first, second):
    assert sent(phone, date_uncertain=first) != sent(phone, part="egg", date_uncertain=second)


def test_it_is_neither_the_baseline_nor_the_latest(clinician, patient, phone):
    sent(phone, hoarse=True, recorded_at=ago(400))
    sent(phone, recorded_at=ago(2))
    assert ok(clinician.get(f"/v1/patients/{patient}/trend"))["comparisons"] == []
    sent(phone)
    sent(phone, hoarse=True, date_uncertain=True)
    trend = ok(clinician.get(f"/v1/patients/{patient}/trend"))
    assert trend["comparisons"]
    assert all(each["baseline"] == each["latest"] for each in trend["comparisons"])
    assert [point["date_uncertain"] for point in trend["points"]] == [False, True, False, True]


def test_every_reader_is_told(clinician, patient, phone):
    assessment = clinician.settled(sent(phone, recorded_at=ago(400)))
    path = f"/v1/assessments/{assessment['id']}"
    assert "date of this recording is uncertain" in assessment["cautions"][0]
    assert f"{ago(400):%b %Y}" in assessment["cautions"][0]
    assert clinician.items("/v1/assessments", patient_id=patient)[0]["date_uncertain"]
    (row,) = csv.DictReader(
        io.StringIO(clinician.get(f"/v1/exports/assessments.csv?patient_id={patient}").text)
    )
    assert row["date_uncertain"] == "True"
    bundle = clinician.get(f"{path}/fhir")
    assert "effectiveDateTime" not in bundle.text
    assert list(bundle.json()["entry"][0]["resource"]["effectivePeriod"]) == ["end"]
    (page,) = pypdfium2.PdfDocument(clinician.get(f"{path}/report.pdf").content)
    assert "Date uncertain" in page.get_textpage().get_text_range()
    ok(clinician.review(assessment))
    assert phone.items("/v1/me/messages")[0]["date_uncertain"]

"""What counts as unread, and what is urgent."""

import pytest

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS


def unread(clinician, patient):
    news = clinician.items("/v1/notifications", unread=True)
    return [each["assessment_id"] for each in news if each["patient_id"] == patient]


def test_a_review_reads_its_news_for_the_whole_team(clinic, clinician, patient, phone):
    colleague = clinic.new_user()
    ok(clinician.put(f"/v1/patients/{patient}/care-team/{colleague.id}"))
    urgent = phone.upload(voice=sounds.voice(), answers={"trouble_breathing": True})
    other = phone.upload(voice=sounds.voice())
    assert ok(colleague.get("/v1/notifications"))["urgent"] == [urgent]

    ok(clinician.review(clinician.settled(urgent)))
    assert unread(clinician, patient) == unread(colleague, patient) == [other]
    inbox = ok(colleague.get("/v1/notifications"))
    assert (inbox["unread"], inbox["urgent"]) == (1, [])
    assert [each["dealt_with"] for each in inbox["items"]] == [False, True, True]


def test_news_that_is_announced_after_the_review_arrives_read(clinic, clinician, patient, phone):
    deployment = clinic.deployment
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deployment, "paused", True)
        assessment = phone.upload(voice=sounds.voice())
        while deployment.queues.due[0][0].name != "announce":
            job, task = deployment.queues.due.popleft()
            deployment._handlers[job].run(task)
        ok(clinician.review(clinician.settled(assessment)))
    deployment.work()
    newest = clinician.items("/v1/notifications")[0]
    assert (newest["assessment_id"], newest["read"]) == (assessment, True)

"""What counts as unread, and what is urgent."""

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.tables import notifications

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


def test_former_patients_are_shelved_so_that_no_inbox_steps_over_them(clinic):
    def shelved(user):
        theirs = sa.select(notifications.c.shelved).filter_by(user_id=user.id).order_by(notifications.c.id)
        with clinic.deployment.engine().connect() as connection:
            return connection.scalars(theirs).all()

    leaver, colleague = clinic.new_user(), clinic.new_user()
    first, second = leaver.enrol(), leaver.enrol()
    for patient in (first, second):
        ok(leaver.put(f"/v1/patients/{patient}/care-team/{colleague.id}"))
        leaver.pair(patient).upload(voice=sounds.voice())
    ok(colleague.delete(f"/v1/patients/{first}/care-team/{leaver.id}"))
    clinic.deployment.do_chores()
    assert (shelved(leaver), ok(leaver.get("/v1/notifications"))["unread"]) == ([True, False], 1)
    ok(clinic.admin.post(f"/v1/users/{leaver.id}/deactivate", json={}))
    clinic.deployment.do_chores()
    assert all(shelved(leaver)) and not any(shelved(colleague))

from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok
from voxscreen.clinic.tables import assessments
from voxscreen.runtime.fields import now


def reminders(clinic, clinician):
    """What the clinician has been told is still unreviewed, which must be the same by mail."""
    clinic.deployment.do_chores()
    told = [
        item["assessment_id"] for item in clinician.items("/v1/notifications") if item["kind"] == "escalation"
    ]
    mails = [
        mail
        for mail in clinic.mail.mails
        if mail["To"] == clinician.email and "unreviewed" in mail["Subject"]
    ]
    assert sorted(mail.get_content().split("Reference: ")[1].split()[0] for mail in mails) == sorted(told)
    return sorted(told)


def make_overdue(clinic, assessment_id):
    with clinic.deployment.engine().begin() as connection:
        due = sa.update(assessments).filter_by(id=assessment_id).where(assessments.c.escalate_at.is_not(None))
        assert connection.execute(due, {"escalate_at": now() - timedelta(seconds=1)}).rowcount


def join(clinician, assessment_id, colleague):
    path = f"/v1/patients/{clinician.settled(assessment_id)['patient_id']}/care-team/{colleague.id}"
    ok(clinician.put(path), 204)
    return path


@pytest.mark.parametrize("how", ["deactivated", "removed"])
@pytest.mark.parametrize("overdue", [False, True])
def test_whoever_remains_is_alerted_when_a_colleague_goes(mailing, news, receiver, how, overdue):
    remaining, leaver = mailing.clinician, mailing.new_user()
    urgent, unshared = news(), news()
    membership = join(remaining, urgent, leaver)
    if overdue:
        make_overdue(mailing, urgent)
    before = reminders(mailing, remaining)
    assert before == [urgent] * overdue
    ok(mailing.admin.post("/v1/webhooks", json={"url": receiver.url}))

    ok(
        remaining.delete(membership)
        if how == "removed"
        else mailing.admin.post(f"/v1/users/{leaver.id}/deactivate")
    )
    assert reminders(mailing, remaining) == reminders(mailing, remaining) == [*before, urgent]
    assert "URGENT" in mailing.mail.mails[-1]["Subject"]
    assert [call.payload["type"] for call in receiver.calls] == ["assessment.escalation"]
    assert [remaining.settled(one)["escalated"] for one in (urgent, unshared)] == [overdue, False]
    if not overdue:
        make_overdue(mailing, urgent)
        assert reminders(mailing, remaining) == [urgent, urgent]


def test_whoever_joins_is_told_once_of_what_is_worrying_and_nobody_else_is(mailing, receiver):
    clinician, colleague = mailing.clinician, mailing.new_user()
    phone = clinician.pair(clinician.enrol())

    def sitting(days_ago, **parts):
        return phone.upload(recorded_at=now() - timedelta(days=days_ago), **parts)

    sitting(4, voice=sounds.voice())
    reviewed, reviewed_meanwhile, overdue, urgent = (
        sitting(days, voice=sounds.voice(), answers={"trouble_breathing": True}) for days in (3, 2, 1, 0)
    )
    ok(clinician.review(clinician.settled(reviewed)))
    make_overdue(mailing, overdue)
    assert reminders(mailing, clinician) == [overdue]
    ok(mailing.admin.post("/v1/webhooks", json={"url": receiver.url, "events": ["assessment.escalation"]}))

    join(clinician, urgent, colleague)
    ok(clinician.review(clinician.settled(reviewed_meanwhile)))
    assert reminders(mailing, colleague) == sorted([overdue, urgent])
    join(clinician, urgent, colleague)
    assert reminders(mailing, colleague) == sorted([overdue, urgent])
    assert (reminders(mailing, clinician), receiver.calls) == ([overdue], [])

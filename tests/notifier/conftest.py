import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import Clinic
from tests.support.in_process import InProcess
from tests.support.receivers import mail_server, webhook_receiver
from voxscreen.clinic import tables
from voxscreen.runtime.jobs.tables import failed_jobs


@pytest.fixture(scope="session")
def _mailing(tmp_path_factory):
    settings = {
        "webhook_allowed_hosts": ["127.0.0.1"],
        "push_allowed_hosts": ["127.0.0.1"],
        "uploads_per_minute": 6000,
    }
    with (
        mail_server() as server,
        InProcess(tmp_path_factory.mktemp("mailing"), **settings, **server.settings) as deployment,
    ):
        clinic = Clinic(deployment)
        clinic.mail, clinic.clinician = server, clinic.new_user()
        yield clinic


@pytest.fixture
def mailing(_mailing):
    """A clinic in this process, with a scripted mail server in `mail`, no webhook and nothing owed."""
    deployment = _mailing.deployment
    with deployment.engine().begin() as connection:
        for table in (tables.patients, tables.deliveries, tables.webhooks, tables.mail_server, failed_jobs):
            connection.execute(sa.delete(table))
    deployment.paused = False
    for left_over in (
        deployment.queues.due,
        deployment.queues.delayed,
        _mailing.mail.mails,
        _mailing.mail.replies,
    ):
        left_over.clear()
    deployment.do_chores()
    return _mailing


@pytest.fixture
def news(mailing):
    """Makes one urgent event for a new patient, and returns its assessment's id."""

    def make(clinician=mailing.clinician):
        phone = clinician.pair(clinician.enrol("Unmistakable Patientname"))
        return phone.upload(voice=sounds.silence(), answers={"trouble_breathing": True})

    return make


@pytest.fixture
def receiver():
    with webhook_receiver() as server:
        yield server

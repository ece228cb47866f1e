"""`revise`, called directly with made-up scores."""

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.tables import events, recordings
from voxscreen.ml_worker.revisions import revise
from voxscreen.results.report import ChannelResult, ChannelScore
from voxscreen.screening.model import load_model

pytestmark = IN_PROCESS


class Sitting:
    """Uploads stay pending until the test decides them."""

    def __init__(self, deployment, phone, clinician):
        self._deployment, self._phone, self._clinician = deployment, phone, clinician

    def send(self, channel):
        self.id = self._phone.upload(**{channel: getattr(sounds, channel)()})
        self._deployment.queues.due.clear()
        pending = sa.select(recordings).filter_by(assessment_id=self.id, channel=channel, state="pending")
        with self._deployment.engine().connect() as connection:
            return connection.execute(pending).one()

    def decide(self, recording, probability):
        context, model = self._deployment.context, load_model()
        score = probability and ChannelScore(
            probability=probability, weight=1, glcm_probability=0, csd_probability=0
        )
        result = ChannelResult(channel=recording.channel, model_version=model.version, score=score)
        with context.database.write() as connection:
            return revise(context, connection, model, self.id, recording.upload_id, {recording.id: result})

    def standing(self, *names):
        assessment = ok(self._clinician.get(f"/v1/assessments/{self.id}"))
        return tuple(assessment[name] for name in names)

    def news(self):
        told = sa.select(events.c.kind).filter_by(assessment_id=self.id).order_by(events.c.created_at)
        with self._deployment.engine().connect() as connection:
            return connection.scalars(told).all()


@pytest.fixture
def sitting(clinic, phone, clinician, monkeypatch):
    monkeypatch.setattr(clinic.deployment, "paused", True)
    return Sitting(clinic.deployment, phone, clinician)


def test_a_recording_is_decided_once(sitting):
    voice = sitting.send("voice")
    assert sitting.decide(voice, 0.95).outcome == "pathological"
    assert sitting.decide(voice, 0.01) is None
    assert sitting.standing("revision", "probability") == (1, 0.95)
    assert sitting.news() == ["decision"]


def test_the_second_channel_adds_a_revision_and_the_same_outcome_is_no_news(sitting):
    voice, egg = sitting.send("voice"), sitting.send("egg")
    sitting.decide(voice, 0.99)
    assert sitting.standing("status", "revision") == ("pending", 1)
    assert 0.95 < sitting.decide(egg, 0.95).probability < 0.99
    assert sitting.standing("status", "revision") == ("decided", 2)
    assert sitting.news() == ["decision"]


def test_a_changed_outcome_is_news(sitting):
    sitting.decide(sitting.send("egg"), 0.999)
    sitting.decide(sitting.send("voice"), 0.001)
    assert sitting.news() == ["decision", "changed_outcome"]


def test_only_the_second_retake_is_news_and_a_good_recording_ends_the_alarm(sitting):
    sitting.decide(sitting.send("voice"), None)
    assert sitting.news() == []
    sitting.decide(sitting.send("voice"), None)
    assert sitting.standing("outcome", "repeated_retakes") == ("retake", True)
    sitting.decide(sitting.send("voice"), 0.01)
    assert sitting.standing("outcome", "repeated_retakes") == ("healthy", False)
    assert sitting.news() == ["repeated_retakes", "decision"]

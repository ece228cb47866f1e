"""Features are dropped after a time, and nothing else is."""

from datetime import timedelta

import sqlalchemy as sa

from tests.support import sounds
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.tables import recordings
from voxscreen.ml_worker import features
from voxscreen.runtime.fields import now

pytestmark = IN_PROCESS


def test_a_month_later_the_report_stands_and_a_late_egg_still_joins(clinic, clinician, phone, monkeypatch):
    def after(days):
        monkeypatch.setattr(features, "now", lambda: now() + timedelta(days=days))
        features.drop_expired_features(context)
        with context.database.read() as connection:
            having = sa.select(recordings.c.assessment_id).where(recordings.c.features.is_not(None))
            return set(connection.scalars(having)) & {sent, released}

    context = clinic.deployment.context
    monkeypatch.setattr(features, "_BATCH", 1)
    sent, released = (phone.upload(voice=sounds.voice(), sitting=name) for name in ("new", "released"))
    before = clinician.settled(sent)
    with context.database.write() as connection:
        connection.execute(
            sa.update(recordings).filter_by(assessment_id=released), {"features_expire_at": None}
        )
        result = connection.scalar(sa.select(recordings.c.result).filter_by(assessment_id=sent))
        older = {"result": result | {"model_version": "older"}}
        connection.execute(sa.update(recordings).filter_by(assessment_id=sent), older)
    assert after(29) == {sent, released}
    assert after(31) == {released}
    assert clinician.settled(sent) == before

    report = clinician.settled(phone.upload(egg=sounds.egg(), sitting="new"))["report"]
    assert report["scores"]["voice"]["probability"] == before["report"]["scores"]["voice"]["probability"]
    assert report["scores"]["egg"]

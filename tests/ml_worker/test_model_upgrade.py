from dataclasses import replace

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import Clinic, ok
from tests.support.deployment import Embedded
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.clinic.assessments import change, lock_assessment
from voxscreen.clinic.jobs import SCORE
from voxscreen.clinic.tables import recordings
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings
from voxscreen.screening.model import load_model


def leave_in_flight(deployment, assessment_id):
    """As if an earlier release had extracted this recording and stopped before scoring it."""
    context = Context(Settings(data_dir=deployment.data_dir))
    with context.database.write() as connection:
        recording = connection.execute(sa.select(recordings).filter_by(assessment_id=assessment_id)).one()
        features = replace(ChannelFeatures.from_bytes(recording.features), arrays={}).to_bytes()
        undone = {"state": "pending", "result": None, "features": features}
        connection.execute(sa.update(recordings).filter_by(id=recording.id), undone)
        change(context, connection, lock_assessment(connection, assessment_id), status="pending")
        context.queues.enqueue(connection, SCORE, recording.upload_id)
    context.database.close()


@pytest.mark.slow
def test_old_reports_keep_their_model_and_work_in_flight_finishes(tmp_path):
    old = load_model()
    new = replace(old, egg_weight=old.egg_weight / 2 + 0.01).named_by_content()
    (tmp_path / "new.npz").write_bytes(new.to_bytes())
    with Embedded(tmp_path) as deployment:
        clinician = Clinic(deployment).new_user()
        phone = clinician.pair(clinician.enrol())
        before = clinician.settled(phone.upload(voice=sounds.voice()))
        in_flight = clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))["id"]
        deployment.stop()
        leave_in_flight(deployment, in_flight)
        deployment.settings["model"] = tmp_path / "new.npz"
        deployment.start()

        assert clinician.settled(before["id"]) == before
        assert ok(clinician.get(f"/v1/models/{old.version}"))["error_rates"] == old.facts.error_rates
        fused = clinician.settled(phone.upload(egg=sounds.egg()))
        assert [each["report"]["model_version"] for each in fused["revisions"]] == [old.version, new.version]
        assert fused["report"]["scores"]["egg"]["weight"] == pytest.approx(new.egg_weight, abs=1e-3)
        assert clinician.settled(in_flight)["report"]["model_version"] == new.version

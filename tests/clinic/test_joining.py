"""The joining rule on a real database, against the rule as the design states it."""

from datetime import UTC, date, datetime, timedelta

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.clinic.assessments import open_assessment
from voxscreen.clinic.joining import assessment_to_join
from voxscreen.clinic.migrations import migrate_tables
from voxscreen.clinic.tables import patients, recordings, uploads
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
SLOTS = st.lists(st.sampled_from(["retake", "failed", "pending", "scored"]), max_size=1)
EXISTING = st.fixed_dictionaries(
    {
        "patient": st.sampled_from(["ours", "ours", "another"]),
        "offset_s": st.integers(-700, 700) | st.sampled_from([-601, -600, 600, 601]),
        "verdict": st.sampled_from([None, None, "retake"]),
        "voice": SLOTS,
        "egg": SLOTS,
    }
)
FILE = {"sha256": "", "size_bytes": 1, "media_type": "", "extension": "", "duration_s": 1}


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    context = Context(Settings(data_dir=tmp_path_factory.mktemp("joining")))
    migrate_tables(context.database)
    with context.database.write() as connection:
        for name in ("ours", "another"):
            patient = {"id": name, "name": name, "birth_date": date(1970, 1, 1), "sex": "unknown"}
            connection.execute(sa.insert(patients), patient)
    return context


def store(context, connection, each):
    recorded_at = NOON + timedelta(seconds=each["offset_s"])
    opening = {"patient_id": each["patient"], "recorded_at": recorded_at, "verdict": each["verdict"]}
    key = open_assessment(context, connection, priority="routine", **opening)["id"]
    owners = {"assessment_id": key, "patient_id": each["patient"]}
    upload = {"id": key, "sender_id": "", "fingerprint": "", "recorded_at": recorded_at}
    connection.execute(sa.insert(uploads), owners | upload)
    for channel in ("voice", "egg"):
        for state in each[channel]:
            connection.execute(
                sa.insert(recordings), owners | FILE | {"upload_id": key, "channel": channel, "state": state}
            )
    return key


@given(st.lists(EXISTING, max_size=6), st.sampled_from([("voice",), ("egg",), ("voice", "egg")]))
def test_an_upload_joins_the_nearest_unreviewed_assessment_with_a_free_slot(context, existing, channels):
    with context.database.engine.connect() as connection:
        stored = {store(context, connection, each): each for each in existing}
        joined = assessment_to_join(connection, "ours", channels, NOON)
    distances = {
        key: abs(each["offset_s"])
        for key, each in stored.items()
        if len(channels) == 1
        and each["patient"] == "ours"
        and abs(each["offset_s"]) <= 600
        and each["verdict"] is None
        and not {"pending", "scored"} & set(each[channels[0]])
    }
    assert (distances[joined["id"]] if joined else None) == min(distances.values(), default=None)

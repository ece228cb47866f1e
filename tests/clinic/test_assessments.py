"""`rank` and `change`, called directly."""

from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.assessments import change, open_assessment, rank
from voxscreen.clinic.tables import worklist
from voxscreen.runtime.fields import now

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
DAY = timedelta(days=1)
HEALTHY = {
    "status": "decided",
    "outcome": "healthy",
    "probability": 0.1,
    "priority": "routine",
    "recorded_at": NOON,
    "reviewed": False,
    "repeated_retakes": False,
    "has_failure": False,
}
UNDECIDED = {"outcome": None, "probability": None}


def test_the_worklists_order():
    first_to_last = [
        {"priority": "urgent"},
        {"priority": "raised", "outcome": "pathological", "probability": 0.9},
        {"priority": "raised"},
        {"outcome": "pathological", "probability": 0.9},
        {"outcome": "pathological", "probability": 0.8, "recorded_at": NOON - DAY},
        {"outcome": "pathological", "probability": 0.8},
        {"has_failure": True},
        UNDECIDED | {"status": "failed"},
        {"outcome": "retake", "probability": None, "repeated_retakes": True},
        {"outcome": "borderline", "probability": 0.5},
        UNDECIDED | {"status": "pending"},
        {"outcome": "retake", "probability": None},
        {},
        {"reviewed": True, "recorded_at": NOON + DAY},
        {"reviewed": True, "priority": "urgent"},
    ]
    ranks = [rank(HEALTHY | differences) for differences in first_to_last]
    assert ranks == sorted(set(ranks))


@IN_PROCESS
class TestChange:
    @pytest.fixture
    def changed(self, clinic, patient):
        """Applies each set of changes in turn to one new assessment. Nothing is committed."""
        context = clinic.deployment.context
        with context.database.engine.connect() as connection:
            connection.info["topics"] = set()
            state = open_assessment(
                context, connection, patient_id=patient, recorded_at=NOON, priority="routine"
            )

            def apply(**changes):
                nonlocal state
                state = change(context, connection, state, **changes)
                listed = connection.execute(sa.select(worklist).filter_by(assessment_id=state["id"])).one()
                assert (listed.rank, listed.outcome) == (rank(state), state["outcome"])
                return state

            yield apply

    def test_only_a_worrying_result_gets_a_reminder(self, changed):
        assert changed(status="decided", revision=1, outcome="healthy")["escalate_at"] is None
        due = changed(revision=2, outcome="borderline")["escalate_at"]
        assert abs(due - now() - DAY) < timedelta(minutes=1)
        assert changed(reviewed=True)["escalate_at"] is None

    def test_urgency_brings_the_reminder_forward_and_nothing_puts_it_back(self, changed):
        changed(status="decided", revision=1, outcome="pathological")
        due = changed(priority="urgent")["escalate_at"]
        assert abs(due - now() - timedelta(hours=1)) < timedelta(minutes=1)
        assert changed(revision=2)["escalate_at"] == due

    def test_a_reminder_is_given_once_for_each_revision(self, changed):
        changed(status="decided", revision=1, outcome="pathological")
        assert changed(escalated=True)["escalate_at"] is None
        assert changed(status="pending")["escalate_at"] is None
        assert changed(status="decided", revision=2)["escalate_at"] is not None

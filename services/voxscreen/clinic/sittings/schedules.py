"""When a patient's next recording is due. Every change happens under the lock on the patient."""

from datetime import date, datetime, timedelta

import sqlalchemy as sa

from voxscreen.clinic.tables import assessments, awaited, care_teams, schedules
from voxscreen.runtime.fields import now
from voxscreen.runtime.time_zones import day_in, moment_in

REMINDER_HOUR = 9

# A clinician's word stands over the quality check's, either way.
_JUDGED = sa.case((assessments.c.reviewed, assessments.c.verdict), else_=assessments.c.outcome)
# Answers alone, and a recording that is pending or has failed, have no outcome.
_COUNTS = sa.and_(
    assessments.c.outcome.is_not(None),
    _JUDGED != "retake",
    assessments.c.withdrawn_at.is_(None),
    ~assessments.c.date_uncertain,
)
DEPENDS_ON = ("outcome", "verdict", "reviewed", "withdrawn_at", "recorded_at", "date_uncertain")
"""The columns of an assessment that can move the date."""

_SCHEDULE = sa.select(schedules).filter_by(patient_id=sa.bindparam("patient"))
_SHOWN_TO = sa.select(awaited.c.user_id).filter_by(patient_id=sa.bindparam("patient"))
_SHOW = sa.insert(awaited).from_select(
    ["patient_id", "user_id", "overdue_at"],
    sa.select(*care_teams.c["patient_id", "user_id"], schedules.c.overdue_at)
    .join_from(care_teams, schedules, schedules.c.patient_id == care_teams.c.patient_id)
    .where(care_teams.c.patient_id == sa.bindparam("patient"), care_teams.c.user_id.not_in(_SHOWN_TO)),
)


def last_recorded(patient_id: str | sa.ColumnElement[str]) -> sa.Select[datetime]:
    """When the latest recording that counts was made, however late it was sent."""
    counted = sa.select(assessments.c.recorded_at).where(assessments.c.patient_id == patient_id, _COUNTS)
    return counted.order_by(assessments.c.recorded_at.desc()).limit(1)


def update_due_date(connection: sa.Connection, patient_id: str) -> None:
    schedule = connection.execute(_SCHEDULE, {"patient": patient_id}).first()
    if schedule is None:
        return
    zone, due_on = schedule.time_zone, schedule.first_due_on
    if last := connection.scalar(
        last_recorded(patient_id).where(assessments.c.recorded_at >= schedule.counts_from)
    ):
        due_on = max(due_on, day_in(zone, last) + timedelta(days=schedule.every_days))
    if schedule.ends_on and due_on > schedule.ends_on:
        due_on = None
    overdue_at = due_on and moment_in(zone, due_on + timedelta(days=1))
    if (due_on, overdue_at) == (schedule.due_on, schedule.overdue_at):
        return
    changes = {"due_on": due_on, "overdue_at": overdue_at}
    if due_on != schedule.due_on:
        changes["remind_at"] = due_on and moment_in(zone, due_on, REMINDER_HOUR)
    connection.execute(sa.update(schedules).filter_by(patient_id=patient_id), changes)
    connection.execute(sa.update(awaited).filter_by(patient_id=patient_id), {"overdue_at": overdue_at})


def show_to_team(connection: sa.Connection, *patient_ids: str) -> None:
    """Puts each patient's schedule, if they have one, before each of their clinicians who lacks it."""
    connection.execute(_SHOW, [{"patient": key} for key in patient_ids])


def set_schedule(
    connection: sa.Connection,
    patient_id: str,
    *,
    every_days: int,
    next_due_on: date,
    ends_on: date | None,
    time_zone: str,
) -> None:
    plan = {"every_days": every_days, "first_due_on": next_due_on, "ends_on": ends_on, "time_zone": time_zone}
    # What was recorded before the clinician chose a later day must not move that day.
    plan["counts_from"] = min(now(), moment_in(time_zone, next_due_on))
    # In place, so that saving it again does not remind the patient again.
    if not connection.execute(sa.update(schedules).filter_by(patient_id=patient_id), plan).rowcount:
        connection.execute(sa.insert(schedules), plan | {"patient_id": patient_id})
    show_to_team(connection, patient_id)
    update_due_date(connection, patient_id)


def end_schedule(connection: sa.Connection, patient_id: str) -> bool:
    """False if there was none."""
    connection.execute(sa.delete(awaited).filter_by(patient_id=patient_id))
    return bool(connection.execute(sa.delete(schedules).filter_by(patient_id=patient_id)).rowcount)


def merge_schedules(connection: sa.Connection, kept_id: str, duplicate_id: str) -> None:
    """Once their assessments are one patient's. The duplicate's stands unless the other has one running."""
    update_due_date(connection, kept_id)
    kept, duplicate = (
        connection.execute(_SCHEDULE, {"patient": key}).first() for key in (kept_id, duplicate_id)
    )
    if duplicate and not (kept and kept.due_on):
        end_schedule(connection, kept_id)
        connection.execute(sa.update(schedules).filter_by(patient_id=duplicate_id), {"patient_id": kept_id})
        show_to_team(connection, kept_id)
        update_due_date(connection, kept_id)


def due_day(connection: sa.Connection, patient_id: str) -> tuple[date | None, bool]:
    """The day of the next recording, and whether it has come."""
    schedule = connection.execute(_SCHEDULE, {"patient": patient_id}).first()
    if schedule is None or schedule.due_on is None:
        return None, False
    return schedule.due_on, schedule.due_on <= day_in(schedule.time_zone, now())

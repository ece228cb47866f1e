"""Which model the ML workers run. Each says so at every round of chores."""

from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.tables import models
from voxscreen.runtime.fields import now
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row


def report_running(connection: sa.Connection, version: str) -> None:
    connection.execute(sa.update(models).filter_by(version=version), {"seen_at": now()})


def running_models(connection: sa.Connection, settings: Settings) -> list[Row]:
    """The `version` and `seen_at` of each, the last seen first. Just after a change there are two."""
    lately = now() - timedelta(seconds=2 * settings.chore_interval_s + 60)
    running = sa.select(*models.c["version", "seen_at"]).where(models.c.seen_at > lately)
    return list(connection.execute(running.order_by(models.c.seen_at.desc())))

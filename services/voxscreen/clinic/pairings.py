"""Why a device's pairing ended, and whether its patient has withdrawn their consent."""

from typing import Literal

import sqlalchemy as sa

from voxscreen.clinic.tables import devices, subscriptions
from voxscreen.runtime.fields import now

Ending = Literal["revoked", "disconnected", "consent_withdrawn", "moved"]


def end_pairings(connection: sa.Connection, reason: Ending, **which: str) -> int:
    """Revokes these devices and their alerts, and counts them. One that has ended stays as it was."""
    ending = sa.update(devices).filter_by(revoked_at=None, **which).values(revoked_at=now(), ending=reason)
    ended = connection.scalars(ending.returning(devices.c.id)).all()
    connection.execute(sa.delete(subscriptions).where(subscriptions.c.device_id.in_(ended)))
    return len(ended)


def has_withdrawn_consent(patient_id: str | sa.ColumnElement[str]) -> sa.Exists:
    """Until they agree again, by pairing a device."""
    # A bare EXISTS selects every column, and the data manager may not read the secrets.
    ended, later = devices.alias(), devices.alias()
    agreed_again = sa.exists(later.c.id).where(
        later.c.patient_id == ended.c.patient_id, later.c.consented_at > ended.c.revoked_at
    )
    return sa.exists(ended.c.id).where(
        ended.c.patient_id == patient_id, ended.c.ending == "consent_withdrawn", ~agreed_again
    )

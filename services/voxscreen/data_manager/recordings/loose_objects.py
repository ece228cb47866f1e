"""Objects that no recording names, whether left by a crash, an erasure or the retention time.

Each is listed in the database before it can come loose, and only listed ones are ever deleted. So the
sweep never reads the whole store, and an empty or older database cannot make it delete a recording.
"""

from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import loose_objects, recordings
from voxscreen.errors import Unavailable
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now

_BATCH = 500
_INSERT = sa.insert(loose_objects)
_ADOPT = sa.delete(loose_objects).where(
    loose_objects.c.object_key.in_(sa.bindparam("keys", expanding=True)), ~loose_objects.c.doomed
)
_RETENTION = Caller("retention", "operator")


def expect_objects(connection: sa.Connection, keys: Collection[str]) -> None:
    connection.execute(_INSERT, [{"object_key": key} for key in keys])


def adopt_objects(connection: sa.Connection, keys: Collection[str]) -> None:
    """In the transaction that adds their recordings."""
    if connection.execute(_ADOPT, {"keys": list(keys)}).rowcount != len(keys):
        raise Unavailable("the upload stalled for so long that its objects were swept")


def schedule_deletion(connection: sa.Connection, keys: Collection[str]) -> None:
    """In the transaction that lets go of them."""
    if keys:
        connection.execute(_INSERT, [{"object_key": key, "doomed": True} for key in set(keys)])


def delete_objects(context: Context, keys: Collection[str]) -> None:
    for key in keys:
        context.store.delete(key)
    with context.database.write() as connection:
        connection.execute(sa.delete(loose_objects).where(loose_objects.c.object_key.in_(keys)))


def sweep(context: Context) -> None:
    abandoned = loose_objects.c.created_at < now() - timedelta(seconds=context.settings.orphan_grace_s)
    doomed = sa.select(loose_objects.c.object_key).filter_by(doomed=True).limit(_BATCH)
    while not context.stopping.is_set():
        with context.database.write() as connection:
            connection.execute(
                sa.update(loose_objects).where(abandoned).filter_by(doomed=False), {"doomed": True}
            )
            keys = connection.scalars(doomed).all()
        if not keys:
            return
        delete_objects(context, keys)


def expire_audio(context: Context) -> None:
    """Lets go of audio past the retention time. Reports stay, and so does audio that is still undecided."""
    if (days := context.settings.audio_retention_days) is None:
        return
    siblings = recordings.alias()
    undecided = sa.exists().where(
        siblings.c.upload_id == recordings.c.upload_id, siblings.c.state == "pending"
    )
    old = recordings.c.object_key.is_not(None) & (recordings.c.created_at < now() - timedelta(days=days))
    # By upload, since its two channels may share one object.
    batch = sa.select(recordings.c.upload_id).where(old, ~undecided).limit(_BATCH)
    expiring = sa.select(*recordings.c["id", "patient_id", "object_key"]).where(
        recordings.c.upload_id.in_(batch), recordings.c.object_key.is_not(None)
    )
    while not context.stopping.is_set():
        with context.database.write() as connection:
            rows = connection.execute(expiring.order_by(recordings.c.id).with_for_update()).all()
            if not rows:
                return
            theirs = sa.update(recordings).where(recordings.c.id.in_([row.id for row in rows]))
            connection.execute(theirs, {"object_key": None})
            schedule_deletion(connection, [row.object_key for row in rows])
            audit.record(connection, _RETENTION, "expire_audio", *{row.patient_id for row in rows})

"""Objects that no recording names, whether left by a crash, an erasure or the retention time.

Each is listed in the database before it can come loose, and only listed ones are ever deleted. So the
sweep never reads the whole store, and an empty or older database cannot make it delete a recording.
"""

from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import count, islice

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.jobs import DELETE_AUDIO
from voxscreen.clinic.tables import loose_objects, recordings
from voxscreen.errors import Unavailable
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import record_failure
from voxscreen.runtime.jobs.tables import failed_jobs
from voxscreen.runtime.storage.objects import DamagedObject

_BATCH = 500
# SQLite rewrites a recording's whole row, features and all.
_UPLOADS_A_BATCH = 50
_INSERT = sa.insert(loose_objects)
_ADOPT = sa.delete(loose_objects).where(
    loose_objects.c.object_key.in_(sa.bindparam("keys", expanding=True)), ~loose_objects.c.doomed
)
_RETENTION = Caller("retention", "operator")


def expect_objects(connection: sa.Connection, keys: Collection[str], patient_id: str) -> None:
    connection.execute(_INSERT, [{"object_key": key, "patient_id": patient_id} for key in keys])


def adopt_objects(connection: sa.Connection, keys: Collection[str]) -> None:
    """In the transaction that adds their recordings."""
    if connection.execute(_ADOPT, {"keys": list(keys)}).rowcount != len(keys):
        raise Unavailable("the upload stalled for so long that its objects were swept")


def schedule_deletion(connection: sa.Connection, keys: Collection[str]) -> None:
    """In the transaction that lets go of them."""
    if keys:
        connection.execute(_INSERT, [{"object_key": key, "doomed": True} for key in set(keys)])


def disown_arriving(connection: sa.Connection, patient_id: str) -> Sequence[str]:
    """The keys of the patient's uploads in flight. They stay listed, since one may yet be written."""
    theirs = sa.update(loose_objects).filter_by(patient_id=patient_id).values(patient_id=None)
    return connection.scalars(theirs.returning(loose_objects.c.object_key)).all()


def delete_objects(context: Context, keys: Collection[str]) -> None:
    """One that the store will not delete stays listed, is shown as a failure, and holds up no other."""
    remaining = iter(keys)
    while batch := list(islice(remaining, _BATCH)):
        _delete_batch(context, batch)


def _delete_batch(context: Context, keys: Collection[str]) -> None:
    refusals = {}
    for key in keys:
        try:
            context.store.delete(key)
        except DamagedObject as error:
            refusals[key] = str(error)
    gone = set(keys).difference(refusals)
    with context.database.write() as connection:
        connection.execute(
            sa.delete(loose_objects).filter_by(doomed=True).where(loose_objects.c.object_key.in_(gone))
        )
        connection.execute(sa.delete(failed_jobs).where(failed_jobs.c.key.in_(gone)))
        for key, cause in refusals.items():
            record_failure(connection, DELETE_AUDIO, key, cause)


def sweep(context: Context) -> None:
    abandoned = loose_objects.c.created_at < now() - timedelta(seconds=context.settings.orphan_grace_s)
    with context.database.write() as connection:
        connection.execute(
            sa.update(loose_objects).where(abandoned).filter_by(doomed=False), {"doomed": True}
        )
    key, last = loose_objects.c.object_key, ""
    while not context.stopping.is_set():
        with context.database.read() as connection:
            keys = connection.scalars(
                sa.select(key).filter_by(doomed=True).where(key > last).order_by(key).limit(_BATCH)
            ).all()
        if not keys:
            return
        delete_objects(context, keys)
        last = keys[-1]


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
    batch = sa.select(recordings.c.upload_id).where(old, ~undecided).limit(_UPLOADS_A_BATCH)
    expiring = sa.select(*recordings.c["id", "patient_id", "object_key"]).where(
        recordings.c.upload_id.in_(batch), recordings.c.object_key.is_not(None)
    )
    for _ in context.for_a_while(count()):
        with context.database.write_in_bulk() as connection:
            rows = connection.execute(expiring.order_by(recordings.c.id).with_for_update()).all()
            if not rows:
                return
            theirs = sa.update(recordings).where(recordings.c.id.in_([row.id for row in rows]))
            connection.execute(theirs, {"object_key": None})
            schedule_deletion(connection, [row.object_key for row in rows])
            audit.record(connection, _RETENTION, "expire_audio", *{row.patient_id for row in rows})

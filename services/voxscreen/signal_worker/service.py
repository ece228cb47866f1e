"""Extracts the features of an upload's recordings, and hands the upload to the ML worker."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import sqlalchemy as sa

from voxscreen.clinic.assessments import fail_recordings
from voxscreen.clinic.jobs import EXTRACT, SCORE
from voxscreen.clinic.tables import recordings
from voxscreen.errors import VoxscreenError
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.queues import Task, record_failure
from voxscreen.runtime.jobs.worker import Handler
from voxscreen.runtime.outages import describe, is_outage
from voxscreen.runtime.sandbox import Sandbox
from voxscreen.runtime.service import Service
from voxscreen.runtime.storage.database import Row

_PENDING = sa.select(*recordings.c["id", "channel", "object_key", "sha256"]).filter_by(
    upload_id=sa.bindparam("upload"), state="pending"
)
_SAVE = sa.update(recordings).filter_by(id=sa.bindparam("recording"), state="pending")
log = logging.getLogger(__name__)


class _Extractor:
    def __init__(self, context: Context, sandbox: Sandbox) -> None:
        self._context, self._sandbox = context, sandbox
        # One thread more than helpers fetches the next file while they work, and bounds the audio in memory.
        self._threads = ThreadPoolExecutor(context.settings.helpers + 1, thread_name_prefix="extract")

    def _features(self, recording: Row) -> bytes | VoxscreenError:
        try:
            data = self._context.store.get(recording.object_key)
            if hashlib.sha256(data).hexdigest() != recording.sha256:
                raise VoxscreenError(f"the object {recording.object_key} is not what was uploaded")
            features: bytes = self._sandbox.call(
                "voxscreen.signal_worker.sandboxed:features_of", data, recording.channel
            )
        except VoxscreenError as error:
            if is_outage(error):
                raise
            return error
        return features

    def run(self, task: Task) -> None:
        with self._context.database.read() as connection:
            pending = connection.execute(_PENDING, {"upload": task.key}).all()
        results = list(zip(pending, self._threads.map(self._features, pending), strict=True))
        extracted = [
            {"recording": row.id, "features": result} for row, result in results if isinstance(result, bytes)
        ]
        with self._context.database.write() as connection:
            # One channel that cannot be read leaves the other to decide.
            if failed := {row.channel: result for row, result in results if not isinstance(result, bytes)}:
                cause = "; ".join(f"{channel}: {describe(error)}" for channel, error in failed.items())
                log.error("a recording failed", extra={"fields": {"key": task.key, "cause": cause}})
                fail_recordings(self._context, connection, task.key, *failed)
                record_failure(connection, EXTRACT, task.key, cause)
            if extracted:
                connection.execute(_SAVE, extracted)
                self._context.queues.enqueue(connection, SCORE, task.key, attempt=task.attempt)


def build(context: Context) -> Service:
    sandbox = Sandbox("voxscreen.signal_worker.sandboxed:warm_up", context.settings)
    handler = Handler(EXTRACT, _Extractor(context, sandbox).run, partial(fail_recordings, context))
    return Service(handlers=[handler], checks=[context.store.check], resources=[sandbox.running()])

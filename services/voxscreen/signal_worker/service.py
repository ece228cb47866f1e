"""Extracts the features of an upload's recordings, and hands the upload to the ML worker."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.assessments import fail_recordings
from voxscreen.clinic.jobs import EXTRACT, SCORE
from voxscreen.clinic.tables import recordings, uploads
from voxscreen.errors import VoxscreenError
from voxscreen.results.measures import PARTNERS
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.queues import Task, record_failure
from voxscreen.runtime.jobs.worker import Handler
from voxscreen.runtime.outages import describe, is_outage
from voxscreen.runtime.sandbox import Sandbox
from voxscreen.runtime.service import Service
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.storage.objects import DamagedObject

_LIVE = sa.select(
    *recordings.c["id", "upload_id", "channel", "state", "object_key", "sha256", "created_at"]
).where(
    recordings.c.assessment_id
    == sa.select(uploads.c.assessment_id).filter_by(id=sa.bindparam("upload")).scalar_subquery(),
    recordings.c.state.in_(("pending", "scored")),
)
_SAVE = sa.update(recordings).filter_by(id=sa.bindparam("recording"), state="pending")
_Result = tuple[Row, bytes | VoxscreenError]
log = logging.getLogger(__name__)


def _partner(recording: Row, live: Sequence[Row]) -> Row | None:
    """The recording that the indices need beside this one. Of two that are pending, the later does it."""
    other = next(
        (row for row in live if row.channel == PARTNERS.get(recording.channel) and row.object_key), None
    )
    if (
        other
        and other.state == "pending"
        and (other.created_at, other.id) > (recording.created_at, recording.id)
    ):
        return None
    return other


class _Extractor:
    def __init__(self, context: Context, sandbox: Sandbox) -> None:
        self._context, self._sandbox = context, sandbox
        # One thread more than helpers fetches the next file while they work, and bounds the audio in memory.
        self._threads = ThreadPoolExecutor(context.settings.helpers + 1, thread_name_prefix="extract")
        self._bulky_turn = threading.Lock()

    def _audio(self, recording: Row) -> bytes:
        data = self._context.store.get(recording.object_key)
        if hashlib.sha256(data).hexdigest() != recording.sha256:
            raise DamagedObject(recording.object_key, "it is not what was uploaded")
        return data

    def _extract(self, function: str, recording: Row, partner: Row | None, *options: object) -> Any:
        bulky = recording.channel == "speech" or partner is not None
        # One helper takes all of these, so a long reading that waits its turn need not be in memory yet.
        with self._bulky_turn if bulky else nullcontext():
            return self._sandbox.call(
                f"voxscreen.signal_worker.sandboxed:{function}",
                self._audio(recording),
                *options,
                self._audio(partner) if partner else None,
                bulky=bulky,
            )

    def _features(self, recording: Row, partner: Row | None) -> bytes | VoxscreenError:
        try:
            features: bytes = self._extract("features_of", recording, partner, recording.channel)
        except VoxscreenError as error:
            if is_outage(error):
                raise
            # The fault may be the partner's, which must cost no more than the indices.
            return self._features(recording, None) if partner else error
        return features

    def _file_features(self, sharing: Sequence[Row], live: Sequence[Row]) -> list[_Result]:
        """Of the recordings that one file holds: two for an EGG machine's stereo file, and else one."""
        partners = [_partner(row, live) for row in sharing]
        if len(sharing) > 1:
            try:
                both = self._extract("features_of_both", sharing[0], next(filter(None, partners), None))
                return [(row, both[row.channel]) for row in sharing]
            except VoxscreenError as error:
                # The fault may be one side's, so each is then tried alone.
                if is_outage(error):
                    raise
        return list(zip(sharing, map(self._features, sharing, partners), strict=True))

    def run(self, task: Task) -> None:
        with self._context.database.read() as connection:
            live = connection.execute(_LIVE, {"upload": task.key}).all()
        files: dict[str, list[Row]] = {}
        for row in live:
            if (row.upload_id, row.state) == (task.key, "pending"):
                files.setdefault(row.object_key, []).append(row)
        results = list(chain(*self._threads.map(partial(self._file_features, live=live), files.values())))
        extracted = [
            {"recording": row.id, "features": result} for row, result in results if isinstance(result, bytes)
        ]
        with self._context.database.write() as connection:
            # One channel that cannot be read leaves the others to decide.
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

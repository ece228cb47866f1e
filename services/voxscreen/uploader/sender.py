"""Empties the spool into the server, and passes on its advice."""

import random
import time
from collections.abc import Callable
from contextlib import suppress

from voxscreen.uploader import clock
from voxscreen.uploader.client import Client, DateRefused, Refused, TryLater
from voxscreen.uploader.spool import Spool, Upload

_LONGEST_BACKOFF_S = 120
_ADVICE_RETRY_S = 5.0

Ask = Callable[[str], float | None]
"""Asks a person when the named file was recorded. None if they do not know."""


class Sender:
    def __init__(
        self, client: Client, spool: Spool, say: Callable[[str], None], ask: Ask | None = None
    ) -> None:
        self._client, self._spool, self._say, self._ask = client, spool, say, ask
        self.refused_count = 0
        held_s = spool.held_for_s()
        self.next_try_at = time.monotonic() + held_s
        """By the monotonic clock. A new start skips our own backoff, but not the server's Retry-After."""
        if held_s:
            say(f"The server has asked for a pause. Next try in {held_s:.0f} s.")
        self._undecided: dict[str, str] = {}
        self._next_question_at = 0.0

    def send_next(self) -> bool:
        """Tries one recording. False when none is waiting, or it is too early."""
        if time.monotonic() < self.next_try_at or (upload := self._spool.next_upload()) is None:
            return False
        try:
            assessment_id = self._send(upload)
        except Refused as error:
            kept = " and ".join(map(str, self._spool.set_aside(upload)))
            self.refused_count += 1
            self._say(f"{upload.name} was refused: {error} It stays at {kept}.")
        except TryLater as error:
            failures = self._spool.mark_failed(upload, retry_after_s=error.retry_after_s)
            # The jitter keeps a region's machines from all returning at once after an outage.
            backoff_s = min(2 ** (failures - 1), _LONGEST_BACKOFF_S) * random.uniform(0.75, 1)
            pause_s = max(backoff_s, error.retry_after_s)
            self.next_try_at = time.monotonic() + pause_s
            self._say(f"{upload.name} is kept: {error} Next try in {pause_s:.0f} s.")
        else:
            self._spool.mark_sent(upload)
            self._undecided[assessment_id] = upload.name
            self._say(f"{upload.name} was sent (assessment {assessment_id}).")
        return True

    def _send(self, upload: Upload) -> str:
        if (recorded_at := self._date_of(upload)) is not None:
            with suppress(DateRefused):
                return self._client.send(upload, recorded_at)
        assessment_id = self._client.send(upload, None)
        self._say(
            f"When {upload.name} was recorded is not known for sure, so the clinic sees its date as "
            "uncertain and will not join it to another recording. Check this computer's clock."
        )
        return assessment_id

    def _date_of(self, upload: Upload) -> float | None:
        # Asked anew each time, since the clock may have been changed a moment ago.
        self._spool.note_contact(contact := self._client.renew_token())
        evidence = self._spool.evidence_of(upload)
        recorded_at = clock.recorded_at(upload.modified_at, evidence, contact)
        if recorded_at is not None:
            self._spool.settle_date(upload, recorded_at)
        elif self._ask and not evidence.settled:
            self._spool.settle_date(upload, recorded_at := self._ask(upload.name))
        return recorded_at

    def pass_on_advice(self, wait_s: float) -> None:
        """Waits up to `wait_s` in all for the quality check of what was sent."""
        if time.monotonic() < self._next_question_at:
            return
        deadline = time.monotonic() + wait_s
        for assessment_id, name in list(self._undecided.items()):
            try:
                progress = self._client.progress(assessment_id, max(deadline - time.monotonic(), 0))
            except TryLater as error:
                self._next_question_at = time.monotonic() + max(_ADVICE_RETRY_S, error.retry_after_s)
                return
            except Refused:
                del self._undecided[assessment_id]
                continue
            if progress.status == "pending":
                return
            del self._undecided[assessment_id]
            if progress.retake:
                self._say(" ".join((f"{name}: please record again.", *progress.advice)))
            elif progress.status == "failed":
                self._say(f"{name} could not be processed. The clinic has been told; please record again.")
            else:
                self._say(" ".join((f"{name} is with the clinic.", *progress.advice)))

    @property
    def undecided(self) -> list[str]:
        return list(self._undecided.values())

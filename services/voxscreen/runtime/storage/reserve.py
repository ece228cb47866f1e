"""Room on the disk that is kept for the database.

A login and a read each write a row, the read to the audit trail. When the disk fills, uploads stop first, and
the reserve is handed over little by little, so that clinicians can go on working and a backup can be made.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 16 * 2**20
_STEP_BYTES = 2**20
UPLOADS_NEED_BYTES = 4 * _STEP_BYTES
"""To be left free by a recording. It is more than the reserve ever frees, so none can take that room."""


class Reserve:
    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "reserve"

    def make_room(self) -> None:
        if shutil.disk_usage(self._folder).free < _STEP_BYTES:
            with suppress(FileNotFoundError):
                os.truncate(self._file, max(self._file.stat().st_size - _STEP_BYTES, 0))

    def refill(self) -> None:
        with suppress(OSError), self._file.open("ab", buffering=0) as file:
            while (
                file.tell() < RESERVE_BYTES and shutil.disk_usage(self._folder).free > 2 * UPLOADS_NEED_BYTES
            ):
                # Zeros would take no room on a file system that compresses.
                file.write(os.urandom(_STEP_BYTES))

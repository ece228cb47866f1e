"""Reads the files that an EGG machine writes, once it has finished writing them."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from voxscreen.acoustics.inspection import inspect_audio
from voxscreen.errors import AudioOverLimit, UnreadableAudio
from voxscreen.results.measures import MAX_BYTES, Channel
from voxscreen.uploader.spool import Part, Upload

# A file that looks cut short, or lacks the other half of its pair, gets this many settling times.
LONG_WAIT = 10


@dataclass(frozen=True)
class Stamp:
    """What changes when a file is written."""

    size: int
    modified_at: float
    changed_at: float

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        # On Windows st_ctime is the time of creation, which stays when a machine reuses a file's name.
        return cls(status.st_size, status.st_mtime, status.st_mtime if os.name == "nt" else status.st_ctime)


@dataclass(frozen=True)
class Snapshot:
    path: Path
    stamp: Stamp
    data: bytes


def snapshot(path: Path, stamp: Stamp) -> Snapshot | None:
    """The file as it was at `stamp`, or None if it has changed since."""
    if stamp.size > MAX_BYTES:
        raise AudioOverLimit(f"it is over the limit of {MAX_BYTES >> 20} MB.")
    data = path.read_bytes()
    return Snapshot(path, stamp, data) if Stamp.of(path) == stamp else None


def looks_finished(data: bytes) -> bool:
    """A recorder fills in the header's size last, and a copy in progress falls short of it."""
    if data.startswith(b"RIFF"):
        declared = int.from_bytes(data[4:8], "little") + 8
    elif data.startswith(b"FORMDS16"):
        declared = int.from_bytes(data[8:12], "little") + 12
    elif data.startswith(b"FORM"):
        declared = int.from_bytes(data[4:8], "big") + 8
    else:
        declared = len(data)
    # Some writers count the header itself, or leave out a padding byte.
    if abs(declared - len(data)) > 12:
        return False
    try:
        inspect_audio(data)
    except UnreadableAudio as error:
        return isinstance(error, AudioOverLimit)
    return True


def read_when_finished(path: Path, settle_s: float, say: Callable[[str], None]) -> Snapshot:
    """Waits until nothing has written to the file for `settle_s`, or for longer if it looks cut short."""
    stamp = Stamp.of(path)
    quiet_since = time.monotonic() - max(time.time() - stamp.modified_at, 0)
    explained = False
    while True:
        if (current := Stamp.of(path)) != stamp:
            stamp, quiet_since = current, time.monotonic()
        quiet_s = time.monotonic() - quiet_since
        file = snapshot(path, stamp) if quiet_s >= settle_s else None
        if file and (quiet_s >= LONG_WAIT * settle_s or looks_finished(file.data)):
            return file
        if file and not explained:
            say(f"{path.name} looks unfinished. Waiting up to {LONG_WAIT * settle_s:.0f} s for the rest.")
            explained = True
        time.sleep(settle_s / 4)


def recording_stem(path: Path) -> str | None:
    """What X.nsp shares with X-egg.egg and X.egg, as KayPENTAX systems name the halves of a recording."""
    match path.suffix.casefold():
        case ".nsp":
            return path.stem.casefold()
        case ".egg":
            return path.stem.casefold().removesuffix("-egg")
    return None


def other_half(path: Path, candidates: Iterable[Path]) -> Path | None:
    if (stem := recording_stem(path)) is None:
        return None
    halves = (other for other in candidates if other.suffix.casefold() != path.suffix.casefold())
    return min((other for other in halves if recording_stem(other) == stem), default=None)


def by_channel(path: Path, partner: Path | None) -> dict[Channel, Path]:
    """A lone file is the EGG, unless it is a KayPENTAX voice. The server notices a file with both."""
    if partner is None:
        return {"voice" if path.suffix.casefold() == ".nsp" else "egg": path}
    voice, egg = (path, partner) if path.suffix.casefold() == ".nsp" else (partner, path)
    return {"voice": voice, "egg": egg}


def as_upload(files: Mapping[Channel, Snapshot]) -> Upload:
    captured = datetime.fromtimestamp(min(file.stamp.modified_at for file in files.values()), UTC)
    parts = tuple(Part(channel, file.path.absolute(), file.data) for channel, file in files.items())
    return Upload(parts, captured.astimezone().isoformat(timespec="seconds"))

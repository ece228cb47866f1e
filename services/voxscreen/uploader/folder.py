"""Finds the new recordings in the folder that an EGG machine writes to."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from voxscreen.errors import AudioOverLimit
from voxscreen.uploader import files
from voxscreen.uploader.clock import TOLERANCE_S
from voxscreen.uploader.files import Snapshot, Stamp
from voxscreen.uploader.pairing import Pairing
from voxscreen.uploader.spool import Spool, Upload, digest

# The folder may also hold letters and databases, which must never leave the machine.
_AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".nsp", ".egg"),
    *(".m4a", ".aac", ".mp3", ".ogg", ".oga", ".opus", ".webm", ".3gp", ".amr"),
}
# Some file systems keep times to two seconds, and a look may come a little late.
_JUST_NOW_S = 5


@dataclass
class _Sighting:
    stamp: Stamp
    since: float
    """When the file was first seen with this stamp, by our own clock: a shared drive's may be wrong."""
    seen_written: bool
    """It appeared while we watched, stamped with that very moment. So it is new, whatever the clock says."""
    finished: Snapshot | None = None
    dealt_with: bool = False
    trouble: str = ""


class Folder:
    """Looks at one folder, not at those inside it, which may be other patients'."""

    def __init__(
        self, path: Path, spool: Spool, *, pairing: Pairing, settle_s: float, say: Callable[[str], None]
    ) -> None:
        self._path, self._spool, self._say = path, spool, say
        self._pairing, self._settle_s = pairing, settle_s
        self._sightings: dict[Path, _Sighting] = {}
        self._trouble = ""
        self._has_looked = False

    def new_recordings(self) -> list[Upload]:
        """Call it over and over. A file comes once, when it has stopped changing."""
        self._look()
        self._leave_earlier_files()
        fresh = {path: sighting for path, sighting in self._sightings.items() if not sighting.dealt_with}
        for path, sighting in fresh.items():
            self._read_if_finished(path, sighting)
        found = []
        for path in sorted(fresh, key=lambda path: fresh[path].stamp.modified_at):
            sighting = fresh[path]
            if sighting.dealt_with or not sighting.finished:
                continue
            partner = files.other_half(path, (other for other in fresh if not fresh[other].dealt_with))
            channels = files.by_channel(path, partner)
            if partner is None and files.recording_stem(path):
                if not self._is_quiet(sighting, files.LONG_WAIT):
                    continue
                # Its other half went earlier, or is an old file; that still tells which channel this is.
                halves = files.by_channel(path, files.other_half(path, self._sightings))
                channels = {channel: half for channel, half in halves.items() if half == path}
            ready = {channel: file for channel, half in channels.items() if (file := fresh[half].finished)}
            if len(ready) == len(channels):
                found.append(files.as_upload(ready))
                for half in channels.values():
                    fresh[half].dealt_with, fresh[half].finished = True, None
        return found

    def _look(self) -> None:
        try:
            paths = [path for path in self._path.iterdir() if _is_audio(path)]
        except OSError as error:
            # A memory stick or a shared drive may come back.
            if self._trouble != str(error):
                self._say(f"{self._path} cannot be read: {error.strerror}. Still watching.")
            self._trouble, self._has_looked = str(error), False
            return
        earlier, self._sightings, self._trouble = self._sightings, {}, ""
        for path in paths:
            try:
                stamp = Stamp.of(path)
            except OSError:
                continue
            unchanged = path in earlier and earlier[path].stamp == stamp
            written = self._has_looked and abs(time.time() - stamp.modified_at) <= _JUST_NOW_S
            self._sightings[path] = (
                earlier[path] if unchanged else _Sighting(stamp, time.monotonic(), written)
            )
        self._has_looked = True

    def _is_since_pairing(self, stamp: Stamp) -> bool:
        made_at, now = min(stamp.modified_at, stamp.changed_at), time.time()
        # A clock that was behind at pairing makes an earlier patient's files look later than it.
        truly_paired_at = self._pairing.paired_at + max(self._pairing.behind_s, 0)
        return made_at >= truly_paired_at or self._pairing.paired_at <= made_at <= now < truly_paired_at

    def _leave_earlier_files(self) -> None:
        unsent, digests = [], []
        for path, sighting in self._sightings.items():
            stamp = sighting.stamp
            if sighting.dealt_with or sighting.seen_written or self._is_since_pairing(stamp):
                continue
            sighting.dealt_with = True
            try:
                file = files.snapshot(path, stamp)
            except (OSError, AudioOverLimit):
                continue
            if file and not self._spool.has_seen(file_digest := digest(file.data)):
                unsent.append(path.name)
                digests.append(file_digest)
        if unsent:
            self._spool.mark_seen(digests)
            names = ", ".join(sorted(unsent)[:5]) + (f" and {len(unsent) - 5} more" if unsent[5:] else "")
            self._say(f"Left alone, as older than this pairing: {names}. To send one, name it.")
            if time.time() < self._pairing.paired_at - TOLERANCE_S:
                self._say(
                    "This computer's clock has been set back since, so new files look old. Please set it."
                )

    def _read_if_finished(self, path: Path, sighting: _Sighting) -> None:
        if sighting.finished or not self._is_quiet(sighting, 1):
            return
        try:
            file = files.snapshot(path, sighting.stamp)
        except AudioOverLimit as error:
            self._say(f"{path.name} was not sent: {error}")
            sighting.dealt_with = True
            return
        except OSError as error:
            if sighting.trouble != str(error):
                self._say(f"{path.name} cannot be read yet: {error.strerror}.")
            sighting.trouble = str(error)
            return
        if file and self._spool.has_seen(digest(file.data)):
            sighting.dealt_with = True
        elif file and (self._is_quiet(sighting, files.LONG_WAIT) or files.looks_finished(file.data)):
            sighting.finished = file

    def _is_quiet(self, sighting: _Sighting, settling_times: int) -> bool:
        return time.monotonic() - sighting.since >= settling_times * self._settle_s


def _is_audio(path: Path) -> bool:
    return path.suffix.casefold() in _AUDIO_SUFFIXES and not path.name.startswith(".") and path.is_file()

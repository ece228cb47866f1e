"""Recordings' original bytes, on their way into an archive."""

from collections.abc import Iterator, Sequence

from voxscreen.data_manager.exports.archive import Member
from voxscreen.runtime.database import Row
from voxscreen.runtime.objects import MissingObject, ObjectStore


def audio_name(recording: Row) -> str:
    """By content, so that a stereo file, which is two recordings, or a file sent twice is written once."""
    return f"audio/{recording.sha256[:32]}.{recording.extension.lstrip('.')}"


class Originals:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self.written: set[str] = set()

    def members(self, recordings: Sequence[Row]) -> Iterator[Member]:
        """Passes over audio that has just expired or is lost; a store that is down fails the export."""
        for recording in recordings:
            name = audio_name(recording)
            if recording.object_key and name not in self.written:
                try:
                    yield Member(name, [self._store.get(recording.object_key)], compress=False)
                except MissingObject:
                    continue
                self.written.add(name)

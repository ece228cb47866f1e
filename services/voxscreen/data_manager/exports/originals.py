"""Recordings' original bytes, on their way into an archive."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from voxscreen.data_manager.exports.archive import Member
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.storage.objects import MissingObject, ObjectStore

# Most recordings are small, and the time goes in waiting for the store. So a few are read at once.
_READ_TOGETHER = 8
_TOGETHER_BYTES = 4 * 2**20
_READERS = ThreadPoolExecutor(_READ_TOGETHER, thread_name_prefix="export")


def audio_name(recording: Row) -> str:
    """By content, so that a stereo file, which is two recordings, or a file sent twice is written once."""
    return f"audio/{recording.sha256[:32]}.{recording.extension.lstrip('.')}"


class Originals:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self.written: set[str] = set()

    def members(self, recordings: Sequence[Row]) -> Iterator[Member]:
        """Passes over audio that has expired, or is lost or damaged. An outage fails the export."""
        wanted = {each.object_key: each for each in recordings if audio_name(each) not in self.written}
        for group in _groups([recording for key, recording in wanted.items() if key]):
            for member in _READERS.map(self._read, group):
                if member and member.name not in self.written:
                    self.written.add(member.name)
                    yield member

    def _read(self, recording: Row) -> Member | None:
        try:
            if recording.size_bytes <= _TOGETHER_BYTES:
                return Member(audio_name(recording), [self._store.get(recording.object_key)], compress=False)
            # Read twice, in pieces: damage that showed halfway through would end the whole archive.
            deque(self._store.stream(recording.object_key), maxlen=0)
            return Member(audio_name(recording), self._store.stream(recording.object_key), compress=False)
        except MissingObject:
            return None


def _groups(recordings: Sequence[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    for recording in recordings:
        size_bytes = recording.size_bytes + sum(each.size_bytes for each in group)
        if group and (len(group) == _READ_TOGETHER or size_bytes > _TOGETHER_BYTES):
            yield group
            group = []
        group.append(recording)
    yield group

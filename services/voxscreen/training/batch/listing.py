"""The recordings that some paths stand for."""

import os
from collections.abc import Iterator
from pathlib import Path

from voxscreen.errors import UnreadableAudio
from voxscreen.training.manifests.dialect import PLAIN, Dialect
from voxscreen.training.manifests.entries import Recording
from voxscreen.training.progress import Remark, warn

# Some are formats that cannot be decoded. They are still somebody's recording, and get their error.
_AUDIO = {
    *(".wav", ".wave", ".w64", ".rf64", ".bwf", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".nsp", ".egg"),
    *(".m4a", ".mp4", ".mov", ".aac", ".mp3", ".ogg", ".oga", ".opus", ".webm", ".weba", ".mka", ".3gp"),
    *(".3gpp", ".3ga", ".amr", ".awb", ".wma", ".au", ".sph", ".dss", ".ds2"),
}


def recordings_at(name: str, dialect: Dialect = PLAIN, remark: Remark = warn) -> list[Recording]:
    """A file is a vowel. A folder stands for its manifest, or else for every audio file in and under it."""
    path = Path(name)
    if not name or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        return [Recording(name, path, None)]
    # Imported here, so that screening one file starts as soon as it can.
    from voxscreen.training.manifests.reading import manifest_in, read_recordings

    if manifest := manifest_in(path):
        remark(f"Screening what {manifest} lists.")
        return read_recordings(manifest, dialect, remark)
    files = sorted(_visible_files(path))
    audio = [file for file in files if file.suffix.casefold() in _AUDIO]
    if others := [file for file in files if file.suffix.casefold() not in _AUDIO]:
        remark(
            f"Passed over {len(others)} in {path} that are not named as audio is, such as {others[0].name}."
        )
    found = [
        Recording(str(file), *((None, file) if file.suffix.casefold() == ".egg" else (file, None)))
        for file in audio
    ]
    # It gets an error in its turn, as a missing file does.
    return found or [Recording(name, path, None)]


def _visible_files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UnreadableAudio(f"Cannot read {error.filename}: {error.strerror}.") from error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if not name.startswith("."))

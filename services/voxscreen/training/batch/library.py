"""`voxscreen analyze` for many recordings, as a function."""

import os
from pathlib import Path

from voxscreen.errors import UnreadableAudio
from voxscreen.screening.model import ModelSource, as_model
from voxscreen.training.batch.listing import recordings_at
from voxscreen.training.batch.running import Screened, screen_each
from voxscreen.training.manifests.dialect import PLAIN, Dialect
from voxscreen.training.manifests.reading import read_recordings
from voxscreen.training.saving import PathLike, Paths, as_paths


def analyze_many(
    paths: Paths = (),
    *,
    manifest: PathLike | None = None,
    model: ModelSource = None,
    descriptors: bool = False,
    dialect: Dialect = PLAIN,
) -> list[Screened]:
    """Screens files and folders, then what a manifest lists. A file that cannot be read gets an `error`."""
    recordings = [each for path in as_paths(paths) for each in recordings_at(os.fspath(path), dialect)]
    recordings += read_recordings(Path(manifest), dialect) if manifest else []
    if not recordings:
        raise UnreadableAudio("There is nothing to screen. Give files, a folder or a manifest.")
    return list(screen_each(recordings, as_model(model), descriptors=descriptors))

"""From files to a report, with no server."""

import os
from pathlib import Path

from voxscreen.acoustics.extraction import extract_upload
from voxscreen.errors import UnreadableAudio
from voxscreen.results.measures import MAX_BYTES
from voxscreen.results.minors import for_age, is_minor
from voxscreen.results.report import Report
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import Model, load_model
from voxscreen.screening.scoring import score_channel

Source = str | os.PathLike[str] | bytes | bytearray | memoryview


def analyze(
    voice: Source | None = None,
    egg: Source | None = None,
    *,
    speech: Source | None = None,
    phonation: Source | None = None,
    age_years: float | None = None,
    model: Model | None = None,
) -> Report:
    """Screens any of a sitting's recordings, each a path or a file's bytes.

    They are a sustained "ah", its EGG, read speech, and tries at the longest phonation. A stereo file from an
    EGG machine supplies the first two. Audio that cannot be judged gives the outcome `retake`; input that
    cannot be read raises `UnreadableAudio`. Age never moves the probability, but a minor gets no definite
    outcome.
    """
    voice, egg, speech, phonation = files = [read_recording(s) for s in (voice, egg, speech, phonation)]
    if all(data is None for data in files):
        raise UnreadableAudio("There is nothing to screen. Give a voice recording, read speech or an EGG.")
    model = model or load_model()
    features = extract_upload(voice, egg, speech=speech, phonation=phonation)
    results = {channel: score_channel(model, extracted) for channel, extracted in features.items()}
    return for_age(fuse(model, results), minor=is_minor(age_years))


def read_recording(source: Source | None) -> bytes | None:
    if source is None:
        return None
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    try:
        with Path(source).open("rb") as file:
            # One byte past the limit is enough for decoding to refuse the file.
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableAudio(f"Cannot read {source}: {error.strerror}.") from error
    except ValueError as error:
        raise UnreadableAudio(f"{source!r} is not a file name. Pass audio as bytes, not text.") from error

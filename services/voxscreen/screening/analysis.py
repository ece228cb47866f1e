"""From recordings to a report, with no server."""

from collections.abc import Mapping

from voxscreen.acoustics.extraction import extract_upload
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.errors import UnreadableAudio
from voxscreen.results.measures import Channel
from voxscreen.results.minors import for_age, is_minor
from voxscreen.results.report import ChannelResult, Report
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import Model, ModelSource, as_model
from voxscreen.screening.scoring import score_channel
from voxscreen.screening.sources import Source, read_recording

Features = Mapping[Channel, ChannelFeatures]
Results = Mapping[Channel, ChannelResult]


def analyze(
    voice: Source | None = None,
    egg: Source | None = None,
    *,
    speech: Source | None = None,
    phonation: Source | None = None,
    rate_hz: float | None = None,
    age_years: float | None = None,
    model: ModelSource = None,
) -> Report:
    """Screens any of a sitting's recordings: a sustained "ah", its EGG, speech, and the longest phonation.

    Each is a path, a file's bytes, an open file, an array at `rate_hz`, or a pair of an array and its rate.
    A stereo recording from an EGG machine supplies the first two. Audio that cannot be judged gives the
    outcome `retake`; input that cannot be read raises `UnreadableAudio`. Age never moves the probability, but
    a minor gets no definite outcome.
    """
    if isinstance(egg, int | float):
        raise UnreadableAudio(f"The second argument is the EGG. Give a sample rate as rate_hz={egg}.")
    features = extract_sitting(voice, egg, speech, phonation, rate_hz)
    model = as_model(model)
    return decide(model, score_sitting(model, features), age_years)


def extract_sitting(
    voice: Source | None,
    egg: Source | None,
    speech: Source | None,
    phonation: Source | None,
    rate_hz: float | None = None,
) -> Features:
    files = [read_recording(source, rate_hz) for source in (voice, egg, speech, phonation)]
    if all(data is None for data in files):
        raise UnreadableAudio("There is nothing to screen. Give a voice recording, read speech or an EGG.")
    return extract_upload(files[0], files[1], speech=files[2], phonation=files[3])


def score_sitting(model: Model, features: Features) -> Results:
    return {channel: score_channel(model, extracted) for channel, extracted in features.items()}


def decide(model: Model, results: Results, age_years: float | None) -> Report:
    return for_age(fuse(model, results), minor=is_minor(age_years))

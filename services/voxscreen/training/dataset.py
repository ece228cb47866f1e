"""From a manifest's entries to features, with degraded copies of each voice."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from joblib import Parallel, delayed

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.extraction import extract_samples, extract_upload
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.quality.sides import find_layout
from voxscreen.errors import VoxscreenError
from voxscreen.results.measures import Channel
from voxscreen.screening.sources import read_recording
from voxscreen.training import suppression
from voxscreen.training.augmentation import DEGRADATIONS
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.progress import Advance, Remark
from voxscreen.training.speech_copies import degraded_speech, is_encoded

# A voice goes through one of each group. Encoding is slow, and the first three codecs do similar harm.
# RNNoise is slower still, so most voices skip it.
_DEGRADATION_GROUPS: tuple[tuple[str | None, ...], ...] = (
    ("aac", "opus", "mp3"),
    ("narrowband", "telephone", "telephone"),
    ("microphone",),
    ("room_near",),
    ("room_far",),
    ("voice_note",),
    ("hum", "rumble", "rumble"),
    ("gaps", "part", "part", "part"),
    ("webrtc",),
    ("rnnoise", None, None, None),
)
# A worker takes about as long to start as this many entries take to extract.
_FEWEST_FOR_WORKERS = 20


@dataclass(frozen=True)
class Example:
    entry: Entry
    features: Mapping[Channel, ChannelFeatures]
    variants: Mapping[str, ChannelFeatures] = field(default_factory=dict)
    """The voice after each of some degradations, by name. They stay in their speaker's fold."""
    speech_variants: Mapping[str, ChannelFeatures] = field(default_factory=dict)
    """The speech after each of some degradations."""

    def has(self, channel: Channel) -> bool:
        return channel in self.features and self.features[channel].usable


def extract_dataset(
    entries: Sequence[Entry],
    *,
    augment: bool = True,
    progress: Callable[[], None] | None = None,
    skipped: Callable[[Entry, VoxscreenError], None] | None = None,
) -> list[Example]:
    """On all cores. An entry that cannot be read is passed to `skipped`; one that needs a retake is kept."""
    workers = Parallel(n_jobs=-1 if len(entries) >= _FEWEST_FOR_WORKERS else 1, return_as="generator")
    examples = []
    for entry, result in zip(entries, workers(delayed(_example)(e, augment) for e in entries), strict=True):
        if isinstance(result, Example):
            examples.append(result)
        elif skipped:
            skipped(entry, result)
        if progress:
            progress()
    return examples


def extract_with_remarks(entries: Sequence[Entry], advance: Advance, remark: Remark) -> list[Example]:
    for text in suppression.remarks():
        remark(text)
    done = count(1)
    return extract_dataset(
        entries,
        progress=lambda: advance("Extracting features", next(done), len(entries)),
        skipped=lambda entry, error: remark(f"{entry.recording} is left out: {error}"),
    )


def _example(entry: Entry, augment: bool) -> Example | VoxscreenError:
    try:
        voice, egg, speech, phonation = map(
            read_recording, (entry.voice, entry.egg, entry.speech, entry.phonation)
        )
        example = Example(entry, extract_upload(voice, egg, speech=speech, phonation=phonation))
    except VoxscreenError as error:
        return error
    if augment and speech and is_encoded(example.features["speech"]):
        example = replace(example, speech_variants=degraded_speech(speech, entry.recording))
    data = voice or egg
    if not (augment and data and example.has("voice") and entry.is_usual_vowel):
        return example
    sound = decode(data)
    side = find_layout(sound).sides["voice"].samples if len(sound.sides) > 1 else sound.sides[0]
    random = np.random.default_rng(zlib.crc32(entry.recording.encode()))
    variants, left_out = {}, suppression.unavailable()
    for group in _DEGRADATION_GROUPS:
        name = group[random.integers(len(group))]
        if name is None or name in left_out:
            continue
        degraded = DEGRADATIONS[name](side, sound.rate_hz, random)
        variants[name] = extract_samples(*degraded, "voice")
    return replace(example, variants=variants)

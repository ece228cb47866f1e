"""From a recording to the features and measures of each channel."""

from dataclasses import replace

import numpy as np

from voxscreen.acoustics.audio.decoding import check_rate, check_samples, decode
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.framing import RATE_HZ, Values, small_buffers
from voxscreen.acoustics.descriptors import vector
from voxscreen.acoustics.descriptors.cooccurrence import cooccurrence_features
from voxscreen.acoustics.descriptors.correntropy import csd_descriptors
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.indices.formulas import indices
from voxscreen.acoustics.measures.clinical import egg_measures, voice_measures
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.acoustics.quality.checks import Finding
from voxscreen.acoustics.quality.processing import as_voice_note, with_true_cause
from voxscreen.acoustics.quality.sides import Side, find_layout
from voxscreen.acoustics.speech.checks import CheckedSpeech, best_side
from voxscreen.acoustics.speech.extraction import phonation_features, speech_features
from voxscreen.results.measures import VOWEL_CHANNELS, Channel, Indices, channel_sources

__all__ = ["extract", "extract_both", "extract_samples", "extract_upload", "steady_vowel", "warm_up"]

# The models were fitted on vowels of up to about this length. The measures use the whole vowel.
_DESCRIBED_S = 4.0
# The protocol of the indices asks for a few seconds of reading. This bounds their time and memory.
_INDEXED_S = 30


@small_buffers()
def extract(data: bytes, channel: Channel, partner: bytes | None = None) -> ChannelFeatures:
    """From a file that holds both a voice and an EGG, this takes the side that `channel` is on.

    `partner` is the sitting's speech for a vowel, or its vowel for speech. If both are usable, the features
    carry the indices.
    """
    sound = decode(data)
    if channel == "phonation":
        return phonation_features(sound)
    if channel == "speech":
        vowel = None if partner is None else find_layout(decode(partner)).sides["voice"]
        return _speech_features(best_side(sound), vowel)
    return _vowel_features(find_layout(sound).sides[channel], channel, partner)


@small_buffers()
def extract_both(data: bytes, speech: bytes | None = None) -> dict[Channel, ChannelFeatures]:
    """What `extract` gives for the voice and for the EGG of one file, which is searched only once."""
    sides = find_layout(decode(data)).sides
    return {channel: _vowel_features(side, channel, speech) for channel, side in sides.items()}


@small_buffers()
def extract_samples(samples: Values, rate_hz: int, channel: Channel) -> ChannelFeatures:
    """`samples` is one side of a vowel or of speech."""
    side = np.asarray(samples, np.float32)
    check_rate(rate_hz)
    check_samples(side)
    if channel == "speech":
        return speech_features(CheckedSpeech.of(side, rate_hz))
    return _features(Side.of(side, rate_hz), channel)


@small_buffers()
def extract_upload(
    voice: bytes | None, egg: bytes | None, *, speech: bytes | None = None, phonation: bytes | None = None
) -> dict[Channel, ChannelFeatures]:
    """A file that holds both a voice and an EGG also supplies the one that was not given."""
    files = dict(zip(VOWEL_CHANNELS, (voice, egg), strict=True))
    layouts = {channel: find_layout(decode(data)) for channel, data in files.items() if data is not None}
    sources = channel_sources({given: layout.holds_both for given, layout in layouts.items()})
    sides = {channel: layouts[given].sides[channel] for channel, given in sources.items()}
    features = {channel: _features(side, channel) for channel, side in sides.items()}
    if speech is not None:
        features["speech"] = _speech_features(best_side(decode(speech)), sides.get("voice"))
    if phonation is not None:
        features["phonation"] = extract(phonation, "phonation")
    return features


def steady_vowel(data: bytes, channel: Channel) -> Vowel | None:
    """The stretch that the descriptors are computed from, or None if the recording needs a retake."""
    vowel = find_layout(decode(data)).sides[channel].attempts(channel)[0].vowel
    return vowel and vowel.middle(_DESCRIBED_S)


def warm_up() -> None:
    """Runs every stage once, so that the first recording is no slower than the rest."""
    # Imported here, since a command that screens one file would wait for NumPy's random numbers.
    from voxscreen.acoustics.audio.synthesis import synthesise

    vowel = synthesise(duration_s=0.6)
    extract_upload(wav_bytes(np.stack((vowel.voice, vowel.egg)), vowel.rate_hz), None)


def _vowel_features(side: Side, channel: Channel, speech: bytes | None) -> ChannelFeatures:
    features = _features(side, channel)
    if channel == "voice" and speech is not None and features.usable:
        return replace(features, indices=_indices(best_side(decode(speech)), side))
    return features


def _speech_features(checked: CheckedSpeech, vowel: Side | None) -> ChannelFeatures:
    features = speech_features(checked)
    return replace(features, indices=_indices(checked, vowel)) if vowel and features.usable else features


def _indices(checked: CheckedSpeech, vowel: Side) -> Indices | None:
    """Each recording goes in without the silence and the other sounds that a home puts around it."""
    finding = vowel.attempts("voice")[0]
    speech, segment = checked.speech, finding.segment
    if speech is None or checked.fault or segment is None or finding.fault:
        return None
    if vowel.is_voice_note or checked.is_voice_note:
        return None
    onset_s = segment.vowel.start_s - (segment.stretch.start - segment.stretch.onset) / RATE_HZ
    start, length = round(onset_s * vowel.rate_hz), len(segment.phonation) * vowel.rate_hz // RATE_HZ
    return indices(
        speech.alone(checked.side, _INDEXED_S),
        speech.source_rate_hz,
        vowel.samples[start:][:length],
        vowel.rate_hz,
    )


def _features(side: Side, channel: Channel) -> ChannelFeatures:
    attempts = [_attempt_features(with_true_cause(finding, side)) for finding in side.attempts(channel)]
    first, *others = map(as_voice_note, attempts) if side.is_voice_note else attempts
    return replace(first, other_attempts=tuple(others))


def _attempt_features(finding: Finding) -> ChannelFeatures:
    segment, channel, problems = finding.segment, finding.channel, finding.problems
    span_s = (segment.vowel.start_s, segment.vowel.end_s) if segment else (0.0, 0.0)
    if segment is None or finding.fault:
        return ChannelFeatures(channel, False, problems, None, 0.0, {}, span_s)
    vowel = segment.vowel
    middle = vowel.middle(_DESCRIBED_S)
    csd_screen, csd_subtype = csd_descriptors(middle.samples, RATE_HZ)
    return ChannelFeatures(
        channel=channel,
        usable=True,
        problems=problems,
        measures=voice_measures(segment) if channel == "voice" else egg_measures(vowel),
        bandwidth_hz=vowel.bandwidth_hz,
        span_s=span_s,
        arrays={
            "glcm": cooccurrence_features(middle.samples, RATE_HZ),
            "csd_screen": csd_screen,
            "csd_subtype": csd_subtype,
            **vector.describe(middle, channel),
        },
    )

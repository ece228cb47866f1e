"""From a recording to the features and measures of each channel."""

from dataclasses import replace

import numpy as np

from voxscreen.acoustics.audio.decoding import check_rate, check_samples, decode
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.framing import RATE_HZ, Values
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.descriptors import vector
from voxscreen.acoustics.descriptors.cooccurrence import cooccurrence_features
from voxscreen.acoustics.descriptors.correntropy import csd_descriptors
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.clinical import egg_measures, voice_measures
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.acoustics.quality.checks import Finding
from voxscreen.acoustics.quality.sides import Side, find_layout
from voxscreen.results.measures import CHANNELS, Channel, channel_sources

__all__ = ["extract", "extract_samples", "extract_upload", "steady_vowel", "warm_up"]

# The models were fitted on vowels of up to about this length. The measures use the whole vowel.
_DESCRIBED_S = 4.0


def extract(data: bytes, channel: Channel) -> ChannelFeatures:
    """From a file that holds both channels, this takes the side that `channel` is on."""
    return _features(find_layout(decode(data)).sides[channel], channel)


def extract_samples(samples: Values, rate_hz: int, channel: Channel) -> ChannelFeatures:
    """`samples` is one channel."""
    side = np.asarray(samples, np.float32)
    check_rate(rate_hz)
    check_samples(side)
    return _features(Side.of(side, rate_hz), channel)


def extract_upload(voice: bytes | None, egg: bytes | None) -> dict[Channel, ChannelFeatures]:
    """A file that holds both channels also supplies the one that was not given."""
    files = dict(zip(CHANNELS, (voice, egg), strict=True))
    layouts = {channel: find_layout(decode(data)) for channel, data in files.items() if data is not None}
    sources = channel_sources({given: layout.holds_both for given, layout in layouts.items()})
    return {channel: _features(layouts[given].sides[channel], channel) for channel, given in sources.items()}


def steady_vowel(data: bytes, channel: Channel) -> Vowel | None:
    """The stretch that the descriptors are computed from, or None if the recording needs a retake."""
    vowel = find_layout(decode(data)).sides[channel].attempts(channel)[0].vowel
    return vowel and vowel.middle(_DESCRIBED_S)


def warm_up() -> None:
    """Runs every stage once, so that the first recording is no slower than the rest."""
    vowel = synthesise(duration_s=0.6)
    extract_upload(wav_bytes(np.stack((vowel.voice, vowel.egg)), vowel.rate_hz), None)


def _features(side: Side, channel: Channel) -> ChannelFeatures:
    first, *others = map(_attempt_features, side.attempts(channel))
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

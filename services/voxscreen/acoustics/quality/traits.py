"""What the networks in `recognition` see of a held sound. Nothing depends on its level or its polarity.

After any change here, refit them with `python -m benchmarks.recognition`.
"""

import numpy as np

from voxscreen.acoustics.audio.conditioning import without_drift
from voxscreen.acoustics.audio.framing import (
    RATE_HZ,
    Samples,
    Values,
    decibels,
    frames,
    median,
    power_spectra,
    variance,
)
from voxscreen.acoustics.measures.clinical import hnr_db
from voxscreen.acoustics.measures.segmentation import Stretch
from voxscreen.acoustics.measures.spectrum import BIN_HZ
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.acoustics.quality import indicators

_READ_S = 3.0
# Lengths differ between corpora, so all but the shortest sounds count as equally long.
_LONG_ENOUGH_S = 0.8
_UNPITCHED_HZ = 150.0

# Shapes are read below 3.5 kHz, so that a telephone call has the same ones.
_BINS = round(3500 / BIN_HZ)
_RUMBLE_BINS = 4
_ENVELOPE_BINS = np.rint(700 * np.expm1(np.linspace(np.log1p(1 / 7), np.log1p(33 / 7), 26)) / BIN_HZ).astype(
    int
)
_LOW_AND_HIGH_BINS = np.rint(np.array([60, 125, 200, 300, 450, 4000, 5500, 7000]) / BIN_HZ).astype(int)
_FLOOR = 1e-6
_PLAIN_CONTRAST_DB = 22
_HIGH_FOR_SPEECH_HZ = 330

_WINDOW = round(RATE_HZ / BIN_HZ)
_HOP = 384
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_HZ = (BIN_HZ * np.arange(_BINS)).astype(np.float32)
_BAND_BINS = np.rint(np.array([80, 330, 600, 950, 1500, 2400]) / BIN_HZ).astype(int)
# So many of the traits from between the harmonics describe any sound, and the rest listen for talk.
_GENERAL = 18
_TALK_BINS = 96
_TALK_PERIODS_S = np.linspace(1 / 330, 1 / 85, 56)
_COSINES = np.cos(2 * np.pi * np.outer(_HZ[:_TALK_BINS], _TALK_PERIODS_S)).astype(np.float32)

_TAIL_SHARES = np.array([0.0005, 0.003, 0.01, 0.02, 0.035, 0.055, 0.08, 0.12, 0.17, 0.24, 0.33])
_LIKELY_HIGH_PASSES_HZ = (30, 90)
_BLOCK = 320


def traits(vowel: Vowel, stretch: Stretch) -> dict[str, Values]:
    """One vector for each network."""
    middle = vowel.middle(_READ_S)
    f0_hz = _f0_track_hz(vowel, middle)
    voicing, envelope = _voicing(vowel, f0_hz), _envelope(vowel.spectrum, float(median(f0_hz)))
    between = _between_harmonics(middle, f0_hz)
    course = np.array(
        [
            np.log(min(stretch.duration_s, _LONG_ENOUGH_S) + 0.1),
            min(stretch.steady_s / max(stretch.duration_s, 0.1), 1),
            np.log(stretch.variation_db + 0.2),
            stretch.periodicity,
        ]
    )
    line_hz, wander_hz = vowel.strongest_line
    waveform = indicators.egg_traits(vowel)[[0, 4, 5]]
    wander = np.log(wander_hz / max(line_hz, 40) + 1e-4)
    contrasts = _contrasts(envelope, *voicing[:2])
    return {
        "identity": np.concatenate(
            (envelope, voicing, course, waveform, between[:_GENERAL], [wander], contrasts)
        ),
        "clipping": np.concatenate((_peaks(middle.samples), voicing[:4], envelope[1::3], envelope[-2:])),
        "talk": np.concatenate((between, voicing, course[1:], envelope[1::3])),
    }


def _f0_track_hz(vowel: Vowel, middle: Vowel) -> Values:
    """For every frame of the middle, carried across those that have no pitch."""
    if vowel.outlying_f0_hz or not len(vowel.heard_f0_hz):
        return np.full(len(middle.pitch.times_s), vowel.outlying_f0_hz or _UNPITCHED_HZ)
    times_s = middle.pitch.times_s + middle.start_s - vowel.start_s
    return np.interp(times_s, vowel.pitch.times_s[vowel.pitch.voiced], vowel.heard_f0_hz)


def _spread(values: Values) -> Values:
    """The tenth, fiftieth and ninetieth centiles along the last axis, which comes first in the result."""
    last = values.shape[-1] - 1
    return np.sort(values)[..., [last // 10, last // 2, last - last // 10]].T


def _voicing(vowel: Vowel, f0_hz: Values) -> Values:
    semitones = 12 * np.log2(f0_hz)
    low, usual, high = _spread(semitones)
    steps = _spread(np.abs(semitones - np.concatenate((semitones[:1], semitones[:-1]))))
    return np.array(
        [
            usual,
            vowel.pitch.voiced.mean(),
            hnr_db(vowel.pitch) or 0.0,
            indicators.purity_db(vowel.spectrum),
            np.log(high - low + 0.05),
            np.log(median(np.abs(semitones - usual)) + 0.02),
            *np.log(steps[1:] + 0.005),
            *np.log(1.001 - _spread(vowel.pitch.strength)),
            vowel.outlying_f0_hz is not None,
        ]
    )


def _envelope(spectrum: Values, f0_hz: float) -> Values:
    """The level along the tops of the harmonics, then that of a few low and high bands, in dB."""
    shares = spectrum / (spectrum[_RUMBLE_BINS:_BINS].sum() + _FLOOR)
    reach = round(min(max(f0_hz, 120), 500) / 2 / BIN_HZ)
    nearby = np.clip(_ENVELOPE_BINS[:, None] + np.arange(-reach, reach + 1), _RUMBLE_BINS, _BINS)
    bands = np.add.reduceat(shares, _LOW_AND_HIGH_BINS)[[0, 1, 2, 3, 5, 6]]
    return np.concatenate((decibels(shares[nearby].max(axis=1) + _FLOOR / 10), decibels(bands + 10 * _FLOOR)))


def _contrasts(envelope: Values, semitones: float, voiced_share: float) -> Values:
    """The marks of a person's "ah": a hump of two formants, a dip on each side, and a speaking pitch."""
    tops, hz = envelope[: len(_ENVELOPE_BINS)], _ENVELOPE_BINS * BIN_HZ

    def band(low_hz: float, high_hz: float) -> Values:
        return np.asarray(tops[(hz >= low_hz) & (hz < high_hz)])

    hump, dip = band(550, 1500).max(), band(1550, 2600).min()
    return np.array(
        [
            hump - dip,
            band(2300, 3400).max() - dip,
            hump - band(250, 600).min(),
            np.abs(np.diff(band(650, 3400), 2)).mean(),
            max(semitones - 12 * np.log2(_HIGH_FOR_SPEECH_HZ), 0) * voiced_share,
            min(hump - dip, _PLAIN_CONTRAST_DB),
        ]
    )


def _between_harmonics(vowel: Vowel, f0_hz: Values) -> Values:
    """A voice's own noise is steady and smooth. Talk comes and goes there, and has harmonics of its own."""
    power = power_spectra(frames(vowel.samples, _WINDOW, _HOP) * _TAPER, _WINDOW, _BINS)
    power = np.pad(power, ((0, 4 - len(power)), (0, 0)), "edge") if len(power) < 4 else power
    power /= power[:, _RUMBLE_BINS:].sum() / len(power) + _FLOOR
    power += np.float32(_FLOOR / 100)
    times_s = (np.arange(len(power)) * _HOP + _WINDOW / 2) / RATE_HZ
    periods = (np.pi / np.interp(times_s, vowel.pitch.times_s, f0_hz)).astype(np.float32)
    gaps = np.square(np.square(np.square(np.sin(periods[:, None] * _HZ))))
    whole = decibels(np.add.reduceat(power, _BAND_BINS, axis=1)).T
    noise = decibels(np.add.reduceat(power * gaps, _BAND_BINS, axis=1)).T
    level = decibels(power[:, _RUMBLE_BINS:].sum(axis=1))
    whole_low, whole_usual, whole_high = _spread(whole - level)
    low, usual, high = _spread(noise - level)
    level_low, level_usual, level_high = _spread(level)

    swings = np.vstack((noise, level))
    swings -= swings.mean(axis=1, keepdims=True)
    swings /= np.sqrt(np.vecdot(swings, swings))[:, None] + _FLOOR
    # What rises above a bin's usual level in the gaps: whether it lasts, and whether it is a comb.
    rises = np.log(power[:, :_TALK_BINS])
    rises -= rises.mean(axis=0)
    rises -= rises.mean(axis=1, keepdims=True)
    rises *= np.sqrt(gaps[:, :_TALK_BINS])
    lasting = np.add.reduceat(rises[2:] * rises[:-2], (4, 32, 64), axis=1).T
    combs = np.maximum((rises @ _COSINES).max(axis=1), 0)
    return np.concatenate(
        (
            usual - whole_usual,
            np.log(whole_high - whole_low + 0.1),
            np.log([level_high - level_usual + 0.1, level_usual - level_low + 0.1]),
            np.log([median(np.abs(np.diff(level))) + 0.02]),
            np.log(np.abs(np.diff(noise)).mean(axis=1)[::2] + 0.1),
            np.log(high - usual + 0.3),
            np.log(usual - low + 0.3),
            high,
            np.vecdot(swings[:5], swings[1:6]),
            swings[:6] @ swings[6],
            np.vecdot(swings[:6, 2:], swings[:6, :-2]),
            np.arcsinh(lasting.mean(axis=1)),
            np.arcsinh(_spread(lasting)[2]),
            np.log(_spread(combs) + 1),
        )
    )


def _peaks(samples: Samples) -> Values:
    """A ceiling gathers the largest samples at one height, and holds it while the loudness moves."""
    blocks = frames(samples, _BLOCK, _BLOCK)
    loudness = np.sqrt(np.vecdot(blocks, blocks) / _BLOCK)
    loud = loudness >= median(loudness)
    heights = np.log(np.abs([blocks[loud].max(axis=1), blocks[loud].min(axis=1), loudness[loud]]) + 1e-3)
    steadiness = np.log(np.vstack((heights, heights[:2] - heights[2])).std(axis=1) + 0.003)
    # A high-pass filter after the ceiling tilts it, so two likely ones are undone.
    start = int(np.convolve(loudness, np.ones(min(25, len(loudness))), "valid").argmax()) * _BLOCK
    loudest = samples[start : start + 25 * _BLOCK]
    integral = without_drift(np.cumsum(loudest)) * np.float32(2 * np.pi / RATE_HZ)
    tilted = (_tails(loudest + hz * integral).reshape(2, -1) for hz in _LIKELY_HIGH_PASSES_HZ)
    return np.concatenate((_tails(samples), steadiness, *(tails.mean(axis=0) for tails in tilted)))


def _tails(samples: Samples) -> Values:
    """For each side, the largest value and the steps down from it between fixed shares of the samples."""
    ordered = np.sort(samples)
    ranks = (_TAIL_SHARES * len(ordered)).astype(np.intp)
    heights = np.array([ordered[-1 - ranks], -ordered[ranks]]) / (variance(samples) ** 0.5 + _FLOOR)
    steps = np.concatenate((np.abs(heights[:, :1]), heights[:, :-1] - heights[:, 1:]), axis=1)
    return np.asarray(np.log(steps + 0.005).ravel())

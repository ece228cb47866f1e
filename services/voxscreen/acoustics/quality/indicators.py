"""Measurements that tell a usable recording from a faulty one."""

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import (
    RATE_HZ,
    TINY,
    Samples,
    Values,
    decibels,
    frames,
    median,
    moving_mean,
    power_spectra,
)
from voxscreen.acoustics.measures.spectrum import BIN_HZ, band_db
from voxscreen.acoustics.measures.vowel import PitchTrack, Vowel
from voxscreen.acoustics.restoration.hum import MAINS_HZ

OPEN_MOUTH_DB = 3.5
"""The least `formant_db` of a mouth that is open for "ah"."""

_INTONATION_FRAMES = 10
_NOISE_BIN_SD_DB = 4.34
_SPECTRUM_HOP_S = 0.032
_MOST_SPECTRUM_FRAMES = 64
_HEIGHTS = np.linspace(0.51, 1.01, 11, dtype=np.float32)
# A logistic regression on `egg_traits`, printed by `python -m benchmarks.channels`.
_EGG_INTERCEPT = 12.886
_EGG_WEIGHTS = np.array([1.933, -6.069, -0.346, 0.356, 3.051, -5.244])


def flat_shares(samples: Samples) -> tuple[float, float]:
    """The share of samples exactly at a floor, and exactly at a ceiling.

    Neither depends on full scale, as the gain may have been lowered after the damage was done.
    """
    centred = _centred(samples)
    floor, ceiling = centred <= 0.998 * centred.min(), centred >= 0.998 * centred.max()
    return np.count_nonzero(floor) / len(centred), np.count_nonzero(ceiling) / len(centred)


def piled_shares(samples: Samples) -> tuple[float, float]:
    """The share of samples piled up near a floor, and near a ceiling."""
    ordered = np.sort(_centred(samples))
    return _piled_share(-ordered[::-1]), _piled_share(ordered)


def _centred(samples: Samples) -> Samples:
    some = samples[:: len(samples) // 100_000 + 1]
    centred: Samples = some - float(median(some[:: len(some) // 2000 | 1]))
    return centred


def _piled_share(ordered: Samples) -> float:
    # A waveform's density thins out towards its peaks. A ceiling, even one blurred by a codec, is a bump.
    peak = ordered[-1 - len(ordered) // 2000]
    # Each level's samples are spread over the step below it, or coarse steps, as in µ-law, would be bumps.
    upper = ordered[len(ordered) // 2 :]
    last_of_level = np.append(np.flatnonzero(upper[1:] != upper[:-1]), len(upper) - 1)
    counts = np.diff(np.interp(peak * _HEIGHTS, upper[last_of_level], last_of_level))
    return float((counts - 1.5 * np.minimum.accumulate(counts)).clip(0).sum() / len(ordered))


def purity_db(spectrum: Values) -> float:
    """How far the strongest spectral line stands above everything else together."""
    peak = int(spectrum.argmax())
    line = spectrum[max(peak - 3, 0) : peak + 4].sum()
    return float(decibels(line / (1 - line + 1e-12)))


def glide_semitones(pitch: PitchTrack) -> float:
    """The range that holds the middle half of the voiced frames."""
    f0_hz = np.sort(pitch.f0_hz[pitch.voiced])
    return float(12 * np.log2(f0_hz[3 * len(f0_hz) // 4] / f0_hz[len(f0_hz) // 4])) if len(f0_hz) else 0.0


def unevenness_semitones(pitch: PitchTrack) -> float:
    """How far a frame's pitch typically lies from the mean of its neighbours. In a swept tone it does not."""
    bends = np.abs(np.diff(6 * np.log2(pitch.f0_hz), 2))
    bends = bends[~np.isnan(bends)]
    return float(median(bends)) if len(bends) else 1.0


def intonation_semitones(pitch: PitchTrack, frames_used: NDArray[np.bool_]) -> tuple[float, float]:
    """How far from the usual note a fifth of those frames lie, and how far they move in a tenth of a second.

    Octaves are ignored, as a rough voice jumps between them while it holds one note.
    """
    notes = np.exp(2j * np.pi * np.log2(np.where(frames_used, pitch.f0_hz, 1))) * frames_used
    moves = notes[_INTONATION_FRAMES:] * notes[:-_INTONATION_FRAMES].conj()
    if not moves.any():
        return 0.0, 0.0
    away = np.sort(np.abs(np.angle(notes[frames_used] * notes.sum().conj())))
    moved = np.abs(np.angle(moves[moves != 0]))
    return float(away[4 * len(away) // 5] * 6 / np.pi), float(moved.mean() * 6 / np.pi)


def formant_db(spectrum: Values) -> float:
    """How far the spectrum between 0.5 and 1.6 kHz rises above a straight slope from below it to above it.

    Hiss and rumble slope smoothly. A mouth open for "ah" resonates there, with or without a voice.
    """
    below, above = band_db(spectrum, 190, 440) - 24, band_db(spectrum, 1750, 3500) - 32.4
    middle = band_db(spectrum, 500, 1600) - 30.4
    return middle - (below + above) / 2


def peak_db(spectrum: Values) -> float:
    """How far the strongest 250 Hz between 0.5 and 1.6 kHz stands above the weakest between 250 and 625."""
    smoothed = decibels(moving_mean(spectrum[: round(1750 / BIN_HZ)], round(250 / BIN_HZ)))
    low, middle, high = (round(hz / BIN_HZ) for hz in (250, 375, 500))
    return float(smoothed[high:].max() - smoothed[low : middle + 1].min())


def harmonic_trace(vowel: Vowel) -> float:
    """How far the best line from 80 to 600 Hz stands out, in standard deviations of a noise's spectrum.

    The long-term spectrum shows a voice that is too faint under its breath for any one frame to track.
    """
    levels_db = decibels(vowel.spectrum[: round(680 / BIN_HZ)])
    excess_db = levels_db[5:-5] - np.maximum(levels_db[:-10], levels_db[10:])
    independent_frames = np.clip(vowel.duration_s / _SPECTRUM_HOP_S, 1, _MOST_SPECTRUM_FRAMES)
    return float(excess_db.max() / _NOISE_BIN_SD_DB * np.sqrt(independent_frames))


def hiss_db(spectrum: Values, bandwidth_hz: float) -> float:
    """The level of the loudest white or pink noise that would fit under the spectrum's valleys."""
    top, width = int(0.85 * bandwidth_hz / BIN_HZ), round(250 / BIN_HZ)
    white = moving_mean(spectrum[2 * width : top], width).min() * bandwidth_hz / BIN_HZ
    per_log_hz = spectrum * np.arange(len(spectrum))
    # Low down, where pink noise is strongest, the valleys are those between single harmonics.
    valley = min(
        moving_mean(per_log_hz[3 : 2 * width], 3).min(), moving_mean(per_log_hz[2 * width : top], width).min()
    )
    return float(decibels(max(white, valley * np.log(bandwidth_hz / 20))))


def mains_share(vowel: Vowel) -> float:
    """The share of the power from 75 Hz to 2 kHz that lies on harmonics of the mains, beyond chance."""
    samples = vowel.samples[: 4 * RATE_HZ]
    size = 1 << 16
    hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    power = power_spectra(samples * np.hanning(len(samples)).astype(np.float32), size)
    running = np.cumsum(power * ((hz > 75) & (hz < 2000)), dtype=np.float64)
    reach_hz = 1.5 / vowel.duration_s
    mains_hz = np.add.outer(MAINS_HZ, np.linspace(-0.2, 0.2, 21)).ravel()
    lines_hz = np.outer(mains_hz, np.arange(1, 41))
    on_lines = np.interp(lines_hz + reach_hz, hz, running) - np.interp(lines_hz - reach_hz, hz, running)
    return float((on_lines.sum(axis=1) / (running[-1] + TINY) - 2 * reach_hz / mains_hz).max())


def fundamental_db(vowel: Vowel) -> float:
    """The level of the first two harmonics. A chord's notes share a period at which nothing sounds."""
    f0_hz = float(median(vowel.pitch.f0_hz[vowel.pitch.voiced]))
    return band_db(vowel.spectrum, 0.7 * f0_hz, 2.5 * f0_hz)


def egg_likeness(vowel: Vowel) -> float:
    """The log odds that this is an EGG and not sound from a microphone."""
    return float(_EGG_INTERCEPT + egg_traits(vowel) @ _EGG_WEIGHTS)


def egg_traits(vowel: Vowel) -> Values:
    """An EGG closes abruptly, does not ring, and its harmonics fall away with no formants."""
    slope_skew, _ = _skew_and_kurtosis(np.diff(vowel.samples))
    skew, kurtosis = _skew_and_kurtosis(vowel.samples)
    voiced_hz = vowel.pitch.f0_hz[vowel.pitch.voiced]
    spacing_hz = max(float(median(voiced_hz)) if len(voiced_hz) else 0, 250)
    levels = decibels(vowel.spectrum[3 : round(3500 / BIN_HZ)]).astype(np.float32)
    envelope = frames(levels, int(1.15 * spacing_hz / BIN_HZ) + 1, 1).max(axis=1)
    resonance_db = (envelope - np.minimum.accumulate(envelope)).mean()
    middle_db, high_db = band_db(vowel.spectrum, 500, 1600), band_db(vowel.spectrum, 1750, 3500)
    return np.array([slope_skew, np.sqrt(resonance_db), middle_db, high_db, skew, np.log(kurtosis)])


def _skew_and_kurtosis(values: Samples) -> tuple[float, float]:
    squares = values * values
    power = float(squares.sum()) / max(len(values), 1)
    if power < TINY:
        return 0.0, 1.0
    return float(squares @ values) / len(values) / power**1.5, float(squares @ squares) / len(
        values
    ) / power**2

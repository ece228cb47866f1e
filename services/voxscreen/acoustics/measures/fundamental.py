"""The pitch that a listener hears, from 40 to 1,000 Hz.

`track_pitch` keeps the range and the costs that clinical cut-offs assume. With those, a faint subharmonic
makes two cycles match better than one, a voice above the range is tracked at a fraction of its pitch, and a
voice below it is not tracked at all.
"""

from itertools import pairwise

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Samples, Values, decibels, median, runs
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.measures.pitch import FLOOR_HZ, PitchTrack, track_pitch
from voxscreen.acoustics.measures.spectrum import BIN_HZ, long_term_spectrum

SMOOTH_STEP_OCTAVES = 0.1

_HIGHEST_HZ = 1100
_MULTIPLES = (5, 4, 3, 2)
_HARMONICS_COMPARED = 3
_FAINT_DB = 12
# A note's spectrum is taken over at least this much on each side of its middle.
_REACH = 512

_SPEED_UP = 1.6
_SEARCHED = RATE_HZ
# Between the pulses of a very low voice the first formant rings, and passes for a pitch this high.
_RINGING_HZ = 330
_WELL_TRACKED = 0.8
_LOW_VOICED_SHARE = 0.7
_LOW_BELOW_HZ = 1.05 * FLOOR_HZ
_LEAST_GAIN = 0.1


def heard_f0_hz(samples: Samples, pitch: PitchTrack, spectrum: Values | None = None) -> Values:
    """The F0 of each voiced frame, raised wherever the track has followed a faint subharmonic.

    `spectrum`, that of all the samples, saves work when the track is one unbroken note.

    >>> phases = 2 * np.pi * 700 / RATE_HZ * np.arange(8000)
    >>> samples = sum(np.sin(k * phases) / k for k in (1, 2, 3)).astype(np.float32)
    >>> pitch = track_pitch(samples)
    >>> round(pitch.f0_hz.mean()), round(heard_f0_hz(samples, pitch).mean())
    (350, 700)
    """
    f0_hz = pitch.f0_hz.copy()
    jumps = np.abs(np.diff(np.log2(f0_hz))) >= SMOOTH_STEP_OCTAVES
    for start, end in runs(pitch.voiced):
        for first, last in pairwise((start, *(start + 1 + np.flatnonzero(jumps[start : end - 1])), end)):
            if spectrum is None or last - first < len(f0_hz):
                onset, offset = (int(pitch.times_s[frame] * RATE_HZ) for frame in (first, last - 1))
                own = long_term_spectrum(samples[max(onset - _REACH, 0) : offset + _REACH])
            else:
                own = spectrum
            f0_hz[first:last] *= _multiple(own, float(median(f0_hz[first:last])))
    return f0_hz[pitch.voiced]


def low_f0_hz(samples: Samples, pitch: PitchTrack) -> float | None:
    """The mean F0 of a voice under the tracker's floor, found by playing it faster. None for any other."""
    strength = float(pitch.strength.mean())
    if strength > _WELL_TRACKED and pitch.voiced.all() and pitch.f0_hz.max() < _RINGING_HZ:
        return None
    middle = samples[max(len(samples) - _SEARCHED, 0) // 2 :][:_SEARCHED]
    faster = resample(middle, _SPEED_UP * RATE_HZ, RATE_HZ)
    track = track_pitch(faster)
    if track.voiced.mean() < _LOW_VOICED_SHARE or track.strength.mean() < strength + _LEAST_GAIN:
        return None
    f0_hz = heard_f0_hz(faster, track) / _SPEED_UP
    low = f0_hz < _LOW_BELOW_HZ
    return float(f0_hz[low].mean()) if low.mean() > _LOW_VOICED_SHARE else None


def _multiple(spectrum: Values, tracked_hz: float) -> int:
    """The largest k for which every k-th harmonic of the track stands far above all those between."""
    multiples = [multiple for multiple in _MULTIPLES if multiple * tracked_hz <= _HIGHEST_HZ]
    harmonics = np.arange(1, max(multiples, default=0) * _HARMONICS_COMPARED + 1)
    heard_db = decibels(spectrum[np.rint(harmonics * tracked_hz / BIN_HZ).astype(np.intp)]).tolist()
    for multiple in multiples:
        *between_db, own_db = (sum(heard_db[k::multiple][:_HARMONICS_COMPARED]) for k in range(multiple))
        if own_db - max(between_db) > _FAINT_DB * _HARMONICS_COMPARED:
            return multiple
    return 1

"""Finding the sustained sound among silence, breaths, taps and talk.

A sustained vowel keeps one spectral shape. The best stretch that does is taken as a template, and is grown
for as long as the sound resembles it, across voice breaks. Nothing depends on the absolute level.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.framing import (
    HOP,
    HOP_S,
    RATE_HZ,
    TINY,
    Samples,
    Values,
    batches,
    decibels,
    frames,
    median,
    moving_mean,
    padded,
    power_spectra,
    runs,
)

_WINDOW = 768
_FFT = 1024
_TAPER = np.hanning(_WINDOW).astype(np.float32)
# Everything is read below 4 kHz, so that a telephone recording is cut where a studio one would be.
_BINS = _FFT // 4 + 1
_BAND_CENTRES_HZ = (30, 200, 500, 800, 1150, 1600, 2200, 3000, 3900)
_BANDS = np.column_stack(
    [
        np.interp(np.arange(_BINS) * RATE_HZ / _FFT, _BAND_CENTRES_HZ, peak)
        for peak in np.eye(len(_BAND_CENTRES_HZ))[1:-1]
    ]
).astype(np.float32)
_PITCH_LAGS = slice(13, 134)
_TAPER_CORRELATION = np.fft.irfft(power_spectra(_TAPER, _FFT, _BINS))
_SHAPE_FLOOR = 10 ** (-35 / 10)

_STEADY_FRAMES = 24
_STEADY_DB = 3.0
_ALIKE_DB = 6.0
_FADED_DB = 16.0
_BURST_DB = 9.0
_PERIODIC = 0.5
_LONGEST_BREAK_FRAMES = 40
_ENOUGH_FRAMES = 70


@dataclass(frozen=True)
class Stretch:
    """The sustained sound, in samples, and how it stands against the rest of the recording."""

    start: int
    end: int
    steady_s: float
    """How much of it holds still for a quarter of a second at a time."""
    variation_db: float
    """How far its spectral shape typically strays."""
    talk_s: float
    """The length of other voiced sound that is about as loud, or louder."""
    above_background_db: float | None
    """None when the recording has too little else to tell."""

    @property
    def duration_s(self) -> float:
        return (self.end - self.start) / RATE_HZ


@dataclass(frozen=True)
class _Contour:
    level_db: Values
    shape_db: Values
    periodicity: Values


def find_stretch(samples: Samples) -> Stretch:
    """`samples` is at the analysis rate, with no offset."""
    contour = _contour(samples)
    steady, core = _steady_frames(contour)
    level_db = float(median(contour.level_db[core]))
    relative_db = contour.level_db - level_db
    departure = contour.shape_db - median(contour.shape_db[core].T)
    distance_db = np.sqrt(np.vecdot(departure, departure) / departure.shape[1])
    periodic = contour.periodicity > _PERIODIC

    alike = (distance_db < _ALIKE_DB) & (relative_db > -_FADED_DB)
    if periodic[core].mean() > 0.5:
        # A breath has the vowel's formants, and only its want of a pitch tells it from a fading voice.
        alike &= periodic | (relative_db > -_FADED_DB / 2)
    alike[core] = True
    first, last = _grown(alike, core)
    first, last = _clear_of_bursts((relative_db > _BURST_DB) & ~periodic, first, last)

    inside = np.zeros(len(alike), bool)
    inside[max(first - 5, 0) : last + 5] = True
    sounding = relative_db[first:last] > -_FADED_DB
    start, end = _edges(samples, first, last, core)
    return Stretch(
        start=start,
        end=end,
        steady_s=float(steady[first:last].sum() * HOP_S),
        variation_db=float(median(distance_db[first:last][sounding])) if sounding.any() else 0.0,
        talk_s=float((~inside & periodic & (relative_db > -_FADED_DB) & ~(steady & alike)).sum() * HOP_S),
        above_background_db=_above_background_db(relative_db, ~inside & steady & ~alike),
    )


def _contour(samples: Samples) -> _Contour:
    rows = frames(padded(samples, (_WINDOW - HOP) // 2, _WINDOW // 2), _WINDOW)
    bands = np.empty((len(rows), _BANDS.shape[1]), np.float32)
    periodicity = np.empty(len(rows), np.float32)
    unbias = _TAPER_CORRELATION[0] / _TAPER_CORRELATION[_PITCH_LAGS]
    for batch in batches(len(rows)):
        power = power_spectra(rows[batch] * _TAPER, _FFT, _BINS)
        bands[batch] = power @ _BANDS
        # Rumble correlates with itself at every short lag, and would pass for a voice.
        power[:, :4] = 0
        correlation = np.fft.irfft(power.astype(np.complex64))
        periodicity[batch] = (correlation[:, _PITCH_LAGS] * unbias).max(axis=1) / (correlation[:, 0] + TINY)
    bands[1:-1] = (bands[:-2] + bands[1:-1] + bands[2:]) / 3
    total = bands.sum(axis=1) + TINY
    return _Contour(decibels(total), decibels(bands / total[:, None] + _SHAPE_FLOOR), periodicity)


def _steady_frames(contour: _Contour) -> tuple[NDArray[np.bool_], slice]:
    """Which frames lie in a steady quarter of a second, and the run of them most likely to be the vowel."""
    width = min(_STEADY_FRAMES, len(contour.level_db))
    bands_db = (contour.shape_db + contour.level_db[:, None]).astype(np.float64)
    variance = moving_mean(bands_db**2, width) - moving_mean(bands_db, width) ** 2
    unsteadiness_db = np.sqrt(np.maximum(variance.mean(axis=1), 0))
    # A voice outweighs a louder breath, and length counts only so far that a long hum cannot win by it.
    merit = moving_mean(contour.level_db + 20 * np.clip((contour.periodicity - 0.35) / 0.35, 0, 1), width)

    steady = np.zeros(len(bands_db), bool)
    best = int((merit - 2 * unsteadiness_db).argmax())
    # With nothing steady but a far quieter background, the loud sound is the one to explain to the patient.
    core, best_merit = slice(best, best + width), merit[best] - 30
    for start, end in runs(unsteadiness_db < _STEADY_DB):
        steady[start : end + width - 1] = True
        frames_held = end - start + width
        held = merit[start:end].mean() + 30 * np.log10(min(frames_held, 150) / _STEADY_FRAMES)
        # Of two equal attempts the longer is taken.
        held += np.log10(frames_held)
        if held > best_merit and merit[start:end].mean() > merit[best] - 30:
            core, best_merit = slice(start, end + width - 1), held
    return steady, core


def _grown(alike: NDArray[np.bool_], core: slice) -> tuple[int, int]:
    pieces = runs(alike)
    home = next(i for i, (start, end) in enumerate(pieces) if start <= core.start < end)
    first, last = pieces[home]
    for start, end in pieces[home + 1 :]:
        if _bridges(start - last, end - start):
            last = end
    for start, end in reversed(pieces[:home]):
        if _bridges(first - end, end - start):
            first = start
    return first, last


def _bridges(gap: int, beyond: int) -> bool:
    """A gap is a voice break when more of the same vowel follows it than it lasted."""
    return gap <= min(beyond, _LONGEST_BREAK_FRAMES) and (beyond >= 12 or gap <= 3)


def _clear_of_bursts(burst: NDArray[np.bool_], first: int, last: int) -> tuple[int, int]:
    """The longest part with no tap in it, if that is enough to judge the voice by."""
    if not burst[first:last].any():
        return first, last
    near = np.convolve(burst, np.ones(13))[6:-6] > 0
    start, end = max(runs(~near[first:last]), key=lambda run: run[1] - run[0], default=(0, 0))
    return (first + start, first + end) if end - start >= _ENOUGH_FRAMES else (first, last)


def _edges(samples: Samples, first: int, last: int, core: slice) -> tuple[int, int]:
    """The first and last strong samples, which do not move with the frames when silence is added."""
    held = samples[core.start * HOP : core.stop * HOP]
    threshold = 0.6 * np.sqrt(np.dot(held, held) / max(len(held), 1))
    start = max(first - 1, 0) * HOP
    strong = np.abs(samples[start : (last + 1) * HOP]) >= threshold
    return start + int(strong.argmax()), start + len(strong) - int(strong[::-1].argmax())


def _above_background_db(relative_db: Values, background: NDArray[np.bool_]) -> float | None:
    if background.sum() < _STEADY_FRAMES:
        return None
    return -float(np.sort(relative_db[background])[background.sum() // 4])

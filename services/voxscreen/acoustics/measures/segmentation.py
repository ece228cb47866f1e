"""Finding the sustained sound among silence, breaths, taps and talk.

A sustained vowel keeps one spectral shape. The best stretch that does is taken as a template, and is grown
for as long as the sound resembles it, across voice breaks. Nothing depends on the absolute level.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import (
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
    tapered,
    variance,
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
_AH_BANDS = slice(2, 4)
_PITCH_LAGS = slice(13, 134)
_TAPER_CORRELATION = np.fft.irfft(power_spectra(_TAPER, _FFT, _BINS))
_SHAPE_FLOOR = 10 ** (-35 / 10)

_STEADY_FRAMES = 24
_STEADY_DB = 3.0
# No breath holds a level this still: it is a beep or a hum, and any voice near it is preferred.
_MECHANICAL_DB = 0.04
_ALIKE_DB = 6.0
_FADED_DB = 16.0
_AUDIBLE_DB = 32.0
_TAP_DB = 6.0
_LONGEST_TAP_FRAMES = 15
_PERIODIC = 0.5
_LONGEST_BREAK_FRAMES = 40
_LONGEST_WHISPER_FRAMES = 150
_ENOUGH_FRAMES = 50
_FRINGE_FRAMES = 10
_SYLLABLE_FRAMES = 20
_OWN_PAUSES_FRAMES = 70
# The window lengthens a burst of 0.3 s to this.
_LONGEST_BURST_FRAMES = 35
# Sample values, as shares of the RMS, that mark the edges of the held part and of the whole phonation.
_STRONG = 0.6
_FAINT = 0.06
# Against the vowel: a pause is 8 dB over the quietest frames, within these limits.
_PAUSE_DB = (-30.0, -12.0)
_OVER_FLOOR_DB = 8.0
_SHORTEST_PAUSE_FRAMES = 15
_SHORTEST_SOUND_FRAMES = 40
_FAINTEST_SOUND_DB = -25.0


@dataclass(frozen=True)
class Sounding:
    """A sound between two pauses, in samples, and its level against the vowel's."""

    start: int
    end: int
    pause_before: int
    pause_after: int
    level_db: float


@dataclass(frozen=True)
class Stretch:
    """The sustained sound, in samples, and how it stands against the rest of the recording."""

    start: int
    end: int
    onset: int
    offset: int
    """With the voice's start and its fading end, which are not held."""
    periodicity: float
    """Typical of the stretch, from 0 to 1, over windows long enough that noise does not reach 0.5."""
    steady_s: float
    """How much of it holds still for a quarter of a second at a time."""
    variation_db: float
    """How far its spectral shape typically strays."""
    talk_s: float
    """The length of other voiced sound that is about as loud, or louder."""
    adjoins_talk: bool
    talked_over: bool
    """Talk runs up to it and on from it, with less of a pause than its own speaker would need."""
    in_bursts: bool
    """It is "ah, ah, ah" with silence between, and none of them is held."""
    louder_s: float
    """The part of that other sound which is much louder."""
    above_background_db: float | None
    """None when the recording has too little else to tell."""
    sounds: tuple[Sounding, ...]
    """All those long and loud enough to be a try at the vowel, its own included."""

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
    steady, mechanical, core = _steady_frames(contour)
    level_db = float(median(contour.level_db[core]))
    relative_db = contour.level_db - level_db
    departure = contour.shape_db - median(contour.shape_db[core].T)
    distance_db = np.sqrt(np.vecdot(departure, departure) / departure.shape[1])
    periodic = contour.periodicity > _PERIODIC

    alike = (distance_db < _ALIKE_DB) & (relative_db > -_FADED_DB)
    if mechanical[core].mean() < 0.5:
        alike &= ~mechanical
    held = alike.copy()
    if periodic[core].mean() > 0.5:
        # A breath has the vowel's formants, and only its want of a pitch tells it from a fading voice.
        held &= periodic | (relative_db > -_FADED_DB / 2)
    held[core] = True
    first, last = _grown(held, alike, core)
    first, last = _clear_of_taps((relative_db > _TAP_DB) & ~periodic, first, last)
    rms = variance(samples[core.start * HOP : core.stop * HOP]) ** 0.5
    start, end = _edges(samples, first, last, _STRONG * rms)

    outside = np.ones(len(held), bool)
    outside[max(first - 5, 0) : last + 5] = False
    again = steady & periodic & ~mechanical & (distance_db < _ALIKE_DB / 2)
    clear_db = _above_background_db(relative_db, outside & ~again, first)
    talk = outside & periodic & (relative_db > -_FADED_DB) & ~again & ~mechanical
    audible = relative_db > -(_AUDIBLE_DB if clear_db is None else min(_AUDIBLE_DB, clear_db - 6))
    trailing = audible & ((distance_db < 1.5 * _ALIKE_DB) | (relative_db < -_FADED_DB / 2))
    before = _reach(trailing[:first][::-1], periodic[:first][::-1])
    after = _reach(trailing[last:], periodic[last:])
    onset, offset = _edges(samples, first - before, last + after, _FAINT * rms)
    sounding = relative_db[first:last] > -_FADED_DB
    return Stretch(
        start=start,
        end=end,
        onset=onset if start - onset > HOP else start,
        offset=offset if offset - end > HOP else end,
        periodicity=float(median(contour.periodicity[first:last])),
        steady_s=float(steady[first:last].sum() * HOP_S),
        variation_db=float(median(distance_db[first:last][sounding])) if sounding.any() else 0.0,
        talk_s=float(talk.sum() * HOP_S),
        adjoins_talk=bool(talk[max(first - 25, 0) : last + 25].sum() >= 12),
        talked_over=_talked_over(talk, distance_db > _ALIKE_DB, first, last),
        in_bursts=_in_bursts(sounding),
        louder_s=float((talk & (relative_db > 10)).sum() * HOP_S),
        above_background_db=clear_db,
        sounds=_sounds(relative_db),
    )


def _sounds(relative_db: Values) -> tuple[Sounding, ...]:
    floor_db = np.sort(relative_db)[len(relative_db) // 20]
    sounding = relative_db > min(max(floor_db + _OVER_FLOOR_DB, _PAUSE_DB[0]), _PAUSE_DB[1])
    for start, end in runs(~sounding):
        sounding[start:end] = end - start < _SHORTEST_PAUSE_FRAMES
    spans = [(0, 0), *runs(sounding), (len(sounding), 0)]
    return tuple(
        Sounding(start * HOP, end * HOP, (start - previous) * HOP, (following - end) * HOP, level_db)
        for (_, previous), (start, end), (following, _) in zip(spans, spans[1:], spans[2:], strict=False)
        if end - start >= _SHORTEST_SOUND_FRAMES
        and (level_db := float(median(relative_db[start:end]))) > _FAINTEST_SOUND_DB
    )


def _talked_over(talk: NDArray[np.bool_], unlike: NDArray[np.bool_], first: int, last: int) -> bool:
    # An unsteady voice strays on both sides of its best stretch too, but stays near the same vowel.
    other_sounds = talk & unlike
    if min(other_sounds[:first].sum(), other_sounds[last:].sum()) < _SYLLABLE_FRAMES:
        return False
    return bool(talk[:first][::-1].argmax() + talk[last:].argmax() < _OWN_PAUSES_FRAMES)


def _in_bursts(sounding: NDArray[np.bool_]) -> bool:
    longest = max((end - start for start, end in runs(sounding)), default=0)
    return longest < _LONGEST_BURST_FRAMES and bool(sounding.mean() < 0.75)


def _contour(samples: Samples) -> _Contour:
    rows = frames(padded(samples, (_WINDOW - HOP) // 2, _WINDOW // 2), _WINDOW)
    bands = np.empty((len(rows), _BANDS.shape[1]), np.float32)
    periodicity = np.empty(len(rows), np.float32)
    unbias = _TAPER_CORRELATION[0] / _TAPER_CORRELATION[_PITCH_LAGS]
    for batch in batches(len(rows)):
        power = power_spectra(tapered(rows[batch], _TAPER, _FFT), _FFT, _BINS)
        bands[batch] = power @ _BANDS
        # Rumble correlates with itself at every short lag, and would pass for a voice.
        power[:, :4] = 0
        correlation = np.fft.irfft(power.astype(np.complex64))
        periodicity[batch] = (correlation[:, _PITCH_LAGS] * unbias).max(axis=1) / (correlation[:, 0] + TINY)
    bands[1:-1] = (bands[:-2] + bands[1:-1] + bands[2:]) / 3
    total = bands.sum(axis=1) + TINY
    return _Contour(decibels(total), decibels(bands / total[:, None] + _SHAPE_FLOOR), periodicity)


def _steady_frames(contour: _Contour) -> tuple[NDArray[np.bool_], NDArray[np.bool_], slice]:
    """The frames in a steady quarter of a second, those in a mechanical one, and the likeliest vowel."""
    width = min(_STEADY_FRAMES, len(contour.level_db))
    levels_db = np.column_stack((contour.shape_db + contour.level_db[:, None], contour.level_db)).astype(
        float
    )
    spread = np.maximum(moving_mean(levels_db**2, width) - moving_mean(levels_db, width) ** 2, 0)
    unsteadiness_db = np.sqrt(spread[:, :-1].mean(axis=1))
    mechanical = spread[:, -1] < _MECHANICAL_DB**2
    # A voice outweighs a louder breath.
    merit = moving_mean(contour.level_db + 20 * np.clip((contour.periodicity - 0.35) / 0.35, 0, 1), width)

    steady = np.zeros(len(levels_db), bool)
    best = int((merit - 2 * unsteadiness_db).argmax())
    # With nothing steady but a far quieter background, the loud sound is the one to explain to the patient.
    core, best_merit = slice(best, best + width), merit[best] - 30
    for start, end in runs(unsteadiness_db < _STEADY_DB):
        steady[start : end + width - 1] = True
        # Talk holds a sound for half a second at most, so length counts most up to there.
        held = merit[start:end].mean() + np.interp(
            end - start + width, (24, 60, 150, 12_000), (0, 20, 28, 32)
        )
        if mechanical[start:end].mean() > 0.5:
            held -= 25
        # A clear "oo" or "m" in talk must not outweigh a hoarse "ah" beside it.
        if end - start + width < 60 and contour.shape_db[start : end + width - 1, _AH_BANDS].mean() < -18:
            held -= 15
        if held > best_merit and merit[start:end].mean() > merit[best] - 30:
            core, best_merit = slice(start, end + width - 1), held
    return steady, np.convolve(mechanical, np.ones(width)) > 0, core


def _grown(held: NDArray[np.bool_], alike: NDArray[np.bool_], core: slice) -> tuple[int, int]:
    def bridges(gap: slice, beyond: int) -> bool:
        """A gap is a voice break when more of the same vowel follows it than it was silent for."""
        silent = int(np.count_nonzero(~alike[gap]))
        return silent <= min(beyond, _LONGEST_BREAK_FRAMES) and (beyond >= 12 or gap.stop - gap.start <= 3)

    pieces = runs(held)
    home = next(i for i, (start, end) in enumerate(pieces) if start <= core.start < end)
    first, last = pieces[home]
    for start, end in pieces[home + 1 :]:
        if start - last <= _LONGEST_WHISPER_FRAMES and bridges(slice(last, start), end - start):
            last = end
    for start, end in reversed(pieces[:home]):
        if first - end <= _LONGEST_WHISPER_FRAMES and bridges(slice(end, first), end - start):
            first = start
    return first, last


def _reach(audible: NDArray[np.bool_], periodic: NDArray[np.bool_]) -> int:
    """For how many frames voicing carries on, through lapses, before the sound dies away."""
    reach = 0
    unbroken = np.logical_and.accumulate(audible)
    for frame in np.flatnonzero(periodic & unbroken).tolist():
        if frame - reach > _LONGEST_BREAK_FRAMES:
            break
        reach = frame + 1
    # Voicing starts and stops out of a moment of breath.
    return min(reach + _FRINGE_FRAMES, int(unbroken.sum()))


def _clear_of_taps(loud: NDArray[np.bool_], first: int, last: int) -> tuple[int, int]:
    """The longest part with no tap in it, if that is enough to judge the voice by."""
    clear = np.ones(last - first, bool)
    for start, end in runs(loud[first:last]):
        if end - start <= _LONGEST_TAP_FRAMES:
            clear[max(start - 2, 0) : end + 6] = False
    start, end = max(runs(clear), key=lambda run: run[1] - run[0], default=(0, 0))
    return (first + start, first + end) if end - start >= _ENOUGH_FRAMES else (first, last)


def _edges(samples: Samples, first: int, last: int, threshold: float) -> tuple[int, int]:
    """The outermost samples that reach the threshold. Unlike frames, they stay put when silence is added."""
    start = max(first - 1, 0) * HOP
    strong = np.abs(samples[start : (last + 1) * HOP]) >= threshold
    return start + int(strong.argmax()), start + len(strong) - int(strong[::-1].argmax())


def _above_background_db(relative_db: Values, outside: NDArray[np.bool_], first: int) -> float | None:
    """Background is what is left in the lulls, on the quieter side of the vowel."""
    if outside.sum() < _STEADY_FRAMES:
        return None
    sides = (relative_db[:first][outside[:first]][::-1], relative_db[first:][outside[first:]])
    # However much someone talks before or after, a pause beside the vowel shows the room to be quiet.
    clear_db = -min(
        float(min(np.sort(side)[len(side) // 3], median(side[:_STEADY_FRAMES])))
        for side in sides
        if len(side) >= _STEADY_FRAMES // 2
    )
    # A short sound nearly as loud as the vowel is more likely its own rough start or end.
    return clear_db if clear_db > 7 or outside.sum() > 80 else None

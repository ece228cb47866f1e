"""Timing the longest "ah" of a recording that holds one try or several.

A weak voice fades and a broken one lapses, so a try lasts until the voice stops for long enough to breathe.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.decoding import Sound
from voxscreen.acoustics.audio.framing import HOP_S, median, runs
from voxscreen.acoustics.quality.sides import distinct_sides
from voxscreen.acoustics.speech.checks import steady_fault
from voxscreen.acoustics.speech.phrases import Speech, find_speech

# Lengths are in frames of 10 ms. Levels are against the loudest quarter of a second.
_FAINTEST_DB, _STRONG_DB = -45, -12
_ABOVE_FLOOR_DB = 6
_PERIODIC = 0.5
# How far a frame's spectrum may be from the vowel's. A fading voice loses its higher harmonics.
_STEADY_DB, _ALIKE_DB, _FADING_DB = 3.5, 6, 12
_LEAST_STEADY_SHARE = 0.6
_SHORTEST_SOUND_FRAMES = 4
_LONGEST_BREAK_FRAMES = 50
_SHORTEST_TRY_FRAMES = 30
_ROOM_FRAMES = 30
_LAST_S = 0.05


@dataclass(frozen=True)
class Tries:
    """`fault` is the code of what stopped them being timed, and then there are none."""

    side: int
    spans_s: tuple[tuple[float, float], ...] = ()
    """The start and the end of each, the longest first."""
    cut_off: bool = False
    fault: str | None = None


def find_tries(sound: Sound) -> Tries:
    """Of the first side that can be timed."""
    sides = [_tries(sound, side) for side in distinct_sides(sound)]
    return min(sides, key=lambda tries: tries.fault is not None)


def _tries(sound: Sound, side: int) -> Tries:
    heard = find_speech(sound.sides[side], sound.rate_hz)
    if heard is None:
        return Tries(side, fault="silence")
    if code := steady_fault(heard):
        return Tries(side, fault=code)
    phonating = _phonating(heard)
    spans = [span for span in runs(_bridged(phonating)) if span[1] - span[0] >= _SHORTEST_TRY_FRAMES]
    held = [span for span in spans if _is_held(heard, slice(*span))]
    if not held:
        return Tries(side, fault="no_vowel" if spans else "too_short")
    room_db = heard.level_db[~_bridged(phonating)]
    if len(room_db) >= _ROOM_FRAMES and np.quantile(room_db, 0.1) > _STRONG_DB:
        return Tries(side, fault="background")
    held.sort(key=lambda span: span[0] - span[1])
    spans_s = tuple((heard.start_s + start * HOP_S, heard.start_s + end * HOP_S) for start, end in held)
    return Tries(side, spans_s, cut_off=spans_s[0][1] > sound.duration_s - _LAST_S)


def _phonating(heard: Speech) -> NDArray[np.bool_]:
    level_db, departure_db = heard.level_db, heard.departure_db
    alike = departure_db < _ALIKE_DB
    # A hum is periodic too, but it is neither above the room's level nor like the vowel.
    audible = level_db > np.quantile(level_db, 0.02) + _ABOVE_FLOOR_DB
    periodic, strong = heard.pitch.strength > _PERIODIC, level_db > _STRONG_DB
    akin = departure_db < _FADING_DB
    voiced = periodic & (level_db > _FAINTEST_DB) & (alike | akin & audible & ~strong)
    # A voice that breaks into breath stays strong, where the breath between two tries is faint.
    return np.asarray(voiced | strong & akin & ~periodic)


def _bridged(phonating: NDArray[np.bool_]) -> NDArray[np.bool_]:
    bridged, last_end = np.zeros_like(phonating), None
    for start, end in runs(phonating):
        if end - start >= _SHORTEST_SOUND_FRAMES:
            is_break = last_end is not None and start - last_end <= _LONGEST_BREAK_FRAMES
            bridged[last_end if is_break else start : end] = True
            last_end = end
    return bridged


def _is_held(heard: Speech, span: slice) -> bool:
    """Talk passes through sounds like "ah" too, and does not stay on them."""
    level_db = heard.level_db[span]
    strong = level_db > median(level_db) + _STRONG_DB
    return bool((heard.departure_db[span][strong] < _STEADY_DB).mean() > _LEAST_STEADY_SHARE)

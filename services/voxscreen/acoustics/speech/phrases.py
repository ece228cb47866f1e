"""Finding what was said among pauses, breaths and taps.

The corpora's sentences have no pauses and a home recording has many, so they are cut out of both.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.conditioning import condition, without_drift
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
    quick_size,
    runs,
)
from voxscreen.acoustics.measures.pitch import PitchTrack
from voxscreen.acoustics.measures.spectrum import bandwidth_hz, long_term_spectrum
from voxscreen.acoustics.restoration.hum import without_hum
from voxscreen.acoustics.speech.intonation import track_intonation

BAND_EDGES_HZ = (90, 250, 450, 700, 1000, 1400, 1900, 2600, 3400, 4500, 6000, 7500)

_WINDOW = 512
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_BAND_EDGES = np.rint(np.array(BAND_EDGES_HZ) * _WINDOW / RATE_HZ).astype(np.intp)
_TELEPHONE_BANDS = BAND_EDGES_HZ.index(3400)
_SHAPE_FLOOR = 10 ** (-35 / 10)
# Rumble tells of the room and the microphone, and not of the voice.
_RUMBLE_HZ, _RUMBLE_FADE_HZ = 60, 30

_QUIET_SHARE = 10 ** (-12 / 10)

# Lengths are in frames of 10 ms, and levels in dB.
_LOUD_FRAMES = 25
_ENOUGH_VOICE_FRAMES = 60
_ABOVE_FLOOR_DB = 6
_FAINTEST_DB, _SURELY_SOUND_DB = -28, -12
_DISTANT_DB = -15
_SHORTEST_PAUSE_FRAMES = 20
_SHORTEST_PHRASE_FRAMES = 12
_LONGEST_BREATH_FRAMES = 70
_SYLLABLE_VOICE_FRAMES = 5
_MARGIN_FRAMES = 4
_FADE = np.linspace(0, 1, HOP // 2, dtype=np.float32)


@dataclass(frozen=True)
class Speech:
    """One side of a recording at the analysis rate. Arrays other than samples have a row for every 10 ms."""

    samples: Samples
    unfiltered: Samples
    """With its rumble."""
    start_s: float
    source_rate_hz: int
    pitch: PitchTrack
    bands: Values
    """The power between each two of BAND_EDGES_HZ, as a share of a loud syllable's whole power."""
    phrases: tuple[slice, ...]

    @cached_property
    def level_db(self) -> Values:
        """Against a loud syllable."""
        return decibels(self.bands.sum(axis=1))

    @cached_property
    def departure_db(self) -> Values:
        """How far the spectrum below 3.4 kHz differs in shape from that of the typical loud frame."""
        smooth = moving_mean(np.pad(self.bands[:, :_TELEPHONE_BANDS], ((2, 2), (0, 0)), "edge"), 5)
        shape_db = decibels(smooth / (smooth.sum(axis=1, keepdims=True) + TINY) + _SHAPE_FLOOR)
        loud = self.level_db >= min(_SURELY_SOUND_DB, self.level_db.max())
        departure = shape_db - median(shape_db[loud].T)
        return np.asarray(np.sqrt(np.square(departure).mean(axis=1)))

    @cached_property
    def spoken(self) -> NDArray[np.bool_]:
        spoken = np.zeros(len(self.bands), bool)
        for phrase in self.phrases:
            spoken[phrase] = True
        return spoken

    @cached_property
    def loud(self) -> NDArray[np.bool_]:
        """The frames of syllables. Every phrase has some."""
        return self.spoken & (self.level_db > _DISTANT_DB)

    @property
    def span_s(self) -> tuple[float, float]:
        """From the first phrase to the end of the last, in the recording's time."""
        return self.start_s + self.phrases[0].start * HOP_S, self.start_s + self.phrases[-1].stop * HOP_S

    @property
    def spoken_s(self) -> float:
        return float(self.spoken.sum() * HOP_S)

    @cached_property
    def joined(self) -> Samples:
        """The phrases end to end. Its frames are those that `spoken` marks."""
        return self.join(self.samples)

    def join(self, samples: Samples) -> Samples:
        parts = [samples[phrase.start * HOP : phrase.stop * HOP].copy() for phrase in self.phrases]
        for part in parts:
            part[: len(_FADE)] *= _FADE
            part[-len(_FADE) :] *= _FADE[::-1]
        return np.concatenate(parts)

    def alone(self, side: Samples, longest_s: float) -> Samples:
        """The side that this was found in, with silence in place of its breaths, taps and distant talk.

        It ends no later than `longest_s` after the first phrase begins.
        """
        side = side[: int((self.span_s[0] + longest_s) * self.source_rate_hz)]
        kept = np.zeros_like(side)
        for phrase in self.phrases:
            times_s = self.start_s + np.array([phrase.start, phrase.stop]) * HOP_S
            span = slice(*(times_s * self.source_rate_hz).astype(np.intp))
            if span.start < len(side):
                kept[span] = side[span] - side[span].mean()
        return kept

    @cached_property
    def spectrum(self) -> Values:
        return long_term_spectrum(self.joined)

    @cached_property
    def bandwidth_hz(self) -> float:
        return bandwidth_hz(self.spectrum, self.source_rate_hz)


def find_speech(side: Samples, rate_hz: int) -> Speech | None:
    """None for a side that is flat. What it finds may yet be a hum, a hiss or a dog."""
    conditioned, start_s = condition(side, rate_hz)
    if len(conditioned) < HOP:
        return None
    conditioned = _without_hum(conditioned)
    samples = high_passed(conditioned, RATE_HZ, _RUMBLE_HZ, fade_hz=_RUMBLE_FADE_HZ)
    pitch, bands = track_intonation(samples), _bands(samples)
    power = bands.sum(axis=1)
    # A slammed door is louder than any voice, and has no pitch.
    syllables = np.sort(power[pitch.voiced] if pitch.voiced.sum() >= _ENOUGH_VOICE_FRAMES else power)
    bands /= syllables[-min(_LOUD_FRAMES, len(syllables))] + TINY
    phrases = _phrases(decibels(bands.sum(axis=1)), pitch.voiced)
    return Speech(samples, conditioned, start_s, rate_hz, pitch, bands, phrases)


def high_passed(samples: Samples, rate_hz: int, corner_hz: float, *, fade_hz: float = 0.1) -> Samples:
    """With no shift of phase. The gain rises from 0 to 1 over `fade_hz`, centred on the corner."""
    size = quick_size(len(samples) + rate_hz // 2)
    spectrum = np.fft.rfft(samples - samples.mean(), size, norm="ortho")
    hz = np.arange(int((corner_hz + fade_hz) * size / rate_hz) + 1) * rate_hz / size
    spectrum[: len(hz)] *= np.sin(np.pi / 2 * np.clip((hz - corner_hz) / fade_hz + 0.5, 0, 1)) ** 2
    return np.asarray(np.fft.irfft(spectrum, norm="ortho")[: len(samples)], np.float32)


def _without_hum(conditioned: Samples) -> Samples:
    """Hum is sought from the first loud sound to the last, and in the longest pause."""
    samples = without_drift(conditioned)
    blocks = frames(samples, 2 * HOP)
    power = np.vecdot(blocks, blocks)
    quiet = power < _QUIET_SHARE * power.mean()
    first, last = np.flatnonzero(~quiet)[[0, -1]]
    start, end = max(runs(quiet), key=lambda run: run[1] - run[0], default=(0, 0))
    pause = slice((start + _MARGIN_FRAMES) * HOP, max(end - _MARGIN_FRAMES, 0) * HOP)
    quieter = without_hum(samples, slice(first * HOP, (last + 2) * HOP), pause, None)
    return conditioned if quieter is samples else conditioned + (quieter - samples)


def _bands(samples: Samples) -> Values:
    rows = frames(padded(samples, (_WINDOW - HOP) // 2, _WINDOW // 2), _WINDOW)[: len(samples) // HOP]
    return np.concatenate(
        [
            np.add.reduceat(power_spectra(rows[batch] * _TAPER, _WINDOW), _BAND_EDGES, axis=1)[:, :-1]
            for batch in batches(len(rows))
        ]
    )


def _phrases(level_db: Values, voiced: NDArray[np.bool_]) -> tuple[slice, ...]:
    floor_db = np.quantile(level_db, 0.05)
    sounding = level_db > np.clip(floor_db + _ABOVE_FLOOR_DB, _FAINTEST_DB, _SURELY_SOUND_DB)
    mostly_voiced = (voiced & sounding).sum() > sounding.sum() / 3
    for start, end in runs(~sounding):
        if end - start < _SHORTEST_PAUSE_FRAMES and start > 0 and end < len(sounding):
            sounding[start:end] = True

    def is_said(part: slice) -> bool:
        length = part.stop - part.start
        voiceless = voiced[part].sum() < _SYLLABLE_VOICE_FRAMES
        breath = mostly_voiced and voiceless and length < _LONGEST_BREATH_FRAMES
        return length >= _SHORTEST_PHRASE_FRAMES and level_db[part].max() > _DISTANT_DB and not breath

    return tuple(
        slice(max(start - _MARGIN_FRAMES, 0), min(end + _MARGIN_FRAMES, len(level_db)))
        for start, end in runs(sounding)
        if is_said(slice(start, end))
    )

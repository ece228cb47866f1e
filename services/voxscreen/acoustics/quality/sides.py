"""Which side of a recording holds the voice, and which the EGG."""

from dataclasses import dataclass, field

import numpy as np

from voxscreen.acoustics.audio.decoding import Sound
from voxscreen.acoustics.audio.framing import Samples
from voxscreen.acoustics.measures.spectrum import band_db
from voxscreen.acoustics.measures.vowel_detection import VowelSegment, find_vowel
from voxscreen.acoustics.quality.attempts import find_attempts
from voxscreen.acoustics.quality.checks import Finding, examine
from voxscreen.acoustics.quality.indicators import egg_likeness
from voxscreen.results.measures import VOWEL_CHANNELS, Channel

_SAME_SOUND = 0.995
_DEAD_POWER = 1e-8
# In log odds of being an EGG: how far the two sides must differ, and the least that an EGG may have.
_UNLIKE = 3.0
_LEAST_EGG = -2.5
SURELY_EGG = 1.3


@dataclass(frozen=True)
class Side:
    index: int
    samples: Samples
    rate_hz: int
    segment: VowelSegment | None
    is_voice_note: bool = False
    _findings: dict[Channel, Finding] = field(default_factory=dict, init=False)
    _attempts: dict[Channel, list[Finding]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, samples: Samples, rate_hz: int, index: int = 0, *, is_voice_note: bool = False) -> "Side":
        return cls(index, samples, rate_hz, find_vowel(samples, rate_hz), is_voice_note)

    def finding(self, channel: Channel) -> Finding:
        """Of its best vowel."""
        if channel not in self._findings:
            self._findings[channel] = examine(self.segment, channel)
        return self._findings[channel]

    def attempts(self, channel: Channel) -> list[Finding]:
        """The one to show comes first, and is usable if any is."""
        if channel not in self._attempts:
            self._attempts[channel] = find_attempts(self.samples, self.rate_hz, self.finding(channel))
        return self._attempts[channel]


@dataclass(frozen=True)
class Layout:
    """The side to use for each channel. They are the same side unless the file holds both."""

    sides: dict[Channel, Side]
    holds_both: bool


def distinct_sides(sound: Sound) -> list[int]:
    """The sides that are neither dead nor a copy, in either polarity, of a louder one; loudest first."""
    if len(sound.sides) == 1:
        return [0]
    # An odd step keeps the cost bounded without locking on to a round frequency.
    sparse = sound.sides[:, :: sound.sides.shape[1] // 100_000 * 2 + 1].astype(np.float64, order="C")
    sparse -= sparse.mean(axis=1, keepdims=True)
    products = sparse @ sparse.T
    power = products.diagonal()
    loudest, *others = np.argsort(-power, kind="stable").tolist()
    kept = [loudest]
    for side in others:
        copied = any(products[side, k] ** 2 > _SAME_SOUND**2 * power[side] * power[k] for k in kept)
        if power[side] > _DEAD_POWER * power[loudest] and not copied:
            kept.append(side)
    return kept


def find_layout(sound: Sound) -> Layout:
    """Sides are chosen, never mixed: two microphones, or one in anti-phase, would cancel in places."""
    sides = [
        Side.of(sound.sides[index], sound.rate_hz, index, is_voice_note=sound.is_voice_note)
        for index in distinct_sides(sound)
    ]
    if len(sides) == 1:
        return Layout(dict.fromkeys(VOWEL_CHANNELS, sides[0]), holds_both=False)
    likeness = {side.index: egg_likeness(side.segment.vowel) if side.segment else 0.0 for side in sides}
    egg = max(sides, key=lambda side: likeness[side.index])
    microphones = [side for side in sides if likeness[side.index] < likeness[egg.index] - _UNLIKE]
    if microphones and likeness[egg.index] > _LEAST_EGG and egg.finding("egg").fault is None:
        voice = _best(microphones, "voice")
        # Two microphones hear the same formants, so a doubtful EGG must also lack them.
        if likeness[egg.index] > SURELY_EGG or _formants_db(egg) < _formants_db(voice) - 5:
            return Layout({"voice": voice, "egg": egg}, holds_both=True)
    # An EGG too poor to use must still not be taken for the voice, however loud it is.
    voice = _best(microphones + sides if likeness[egg.index] > 2 * _LEAST_EGG else sides, "voice")
    return Layout({"voice": voice, "egg": _best([egg, *sides], "egg")}, holds_both=False)


def _formants_db(side: Side) -> float:
    return band_db(side.segment.vowel.spectrum, 500, 3500) if side.segment else -np.inf


def _best(sides: list[Side], channel: Channel) -> Side:
    """The first usable side, or else the one whose fault says most about what went wrong."""
    if len(sides) == 1:
        return sides[0]
    rank = {None: 0, "hum": 2, "tone": 2, "no_voice": 2, "not_a_voice": 2, "silence": 2, "wrong_channel": 3}
    return min(sides, key=lambda side: rank.get(side.finding(channel).fault, 1))

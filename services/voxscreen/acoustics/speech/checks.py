"""Whether read speech can be judged. The checks look for faults of the recording, never of the voice."""

from dataclasses import dataclass, replace

import numpy as np

from voxscreen.acoustics.audio.decoding import Sound
from voxscreen.acoustics.audio.framing import (
    HOP,
    HOP_S,
    RATE_HZ,
    Samples,
    decibels,
    moving_mean,
    runs,
)
from voxscreen.acoustics.measures.pitch import PitchTrack
from voxscreen.acoustics.measures.vowel import Vowel, normalised
from voxscreen.acoustics.measures.vowel_detection import find_vowel
from voxscreen.acoustics.quality import checks, indicators
from voxscreen.acoustics.quality.sides import distinct_sides
from voxscreen.acoustics.speech.phrases import Speech, find_speech

SHORTEST_SPEECH_S = 0.9

_CHANGED_DB, _HELD_DB = 4, 3
_LEAST_CHANGED_SHARE = 0.2
_LEAST_CHANGED_BESIDE_A_HOLD_SHARE = 0.45
_LONGEST_SYLLABLE_S = 0.8
# Log odds. They were fitted on "ah", and the nasals of speech have as few formants as an EGG.
_SURELY_EGG = 8
_FLAT_SHARE, _PILED_SHARE = 0.02, 0.05
# In louder noise the probability moves by over 0.1.
_LOUDEST_FLOOR_DB = -20
_FLOOR_SHARE = 0.03
_HUM_SOUGHT_S, _MAINS_SHARE = 4, 0.1
# A phrase's pitch is told from this many frames, this clear. One reader's phrases overlap in pitch.
_TURN_FRAMES, _CLEAR_STRENGTH = 50, 0.8
_OTHER_TALKER_SEMITONES, _APART_SEMITONES = 7, 1
_UNVOICED_CODES = ("silence", "no_voice", "hum", "tone", "wrong_channel")


@dataclass(frozen=True)
class CheckedSpeech:
    """One side of a recording. It can be scored when it has no fault."""

    index: int
    side: Samples
    speech: Speech | None
    fault: str | None
    is_voice_note: bool = False

    @classmethod
    def of(cls, side: Samples, rate_hz: int, index: int = 0) -> "CheckedSpeech":
        speech = find_speech(side, rate_hz)
        return cls(index, side, speech, fault(speech, side))


def best_side(sound: Sound) -> CheckedSpeech:
    """The loudest usable side, or else the one whose fault says most about what went wrong."""
    faulty = []
    for index in distinct_sides(sound):
        checked = CheckedSpeech.of(sound.sides[index], sound.rate_hz, index)
        checked = replace(checked, is_voice_note=sound.is_voice_note)
        if not checked.fault:
            return checked
        faulty.append(checked)
    return min(faulty, key=lambda checked: checked.fault in _UNVOICED_CODES)


def fault(speech: Speech | None, side: Samples) -> str | None:
    """The code of the one fault that best explains why the speech found in `side` cannot be scored."""
    if speech is None:
        return "silence"
    if not speech.phrases:
        return "too_short" if speech.pitch.voiced.any() else "no_voice"
    if _is_unchanging(speech):
        return steady_fault(speech) or "held_vowel"
    if speech.spoken_s < SHORTEST_SPEECH_S:
        return "too_short" if speech.pitch.voiced[speech.loud].any() else "no_voice"
    loud = _loud_as_recorded(speech, side)
    if sum(indicators.flat_shares(loud)) > _FLAT_SHARE or sum(indicators.piled_shares(loud)) > _PILED_SHARE:
        return "clipping"
    if indicators.egg_likeness(_as_vowel(speech)) > _SURELY_EGG:
        return "wrong_channel"
    if floor_db(speech) > _LOUDEST_FLOOR_DB:
        return "hum" if _hums(speech) else "background"
    return "second_talker" if _takes_turns(speech) else None


def steady_fault(speech: Speech) -> str | None:
    """The vowel's check knows a hum, a tone and a hiss from a voice that is held."""
    code = checks.fault(find_vowel(speech.unfiltered, RATE_HZ), "voice")
    return code if code in _UNVOICED_CODES else None


def floor_db(speech: Speech) -> float:
    """What is left in each band's lulls, against the speech. Sentences with no pause have lulls too."""
    floor = np.quantile(moving_mean(speech.bands, 5), _FLOOR_SHARE, axis=0).sum()
    return float(decibels(floor / speech.bands[speech.spoken].sum(axis=1).mean()))


def _is_unchanging(speech: Speech) -> bool:
    changed = (speech.departure_db[speech.loud] > _CHANGED_DB).mean()
    holds = runs(speech.loud & (speech.departure_db < _HELD_DB))
    is_held = any((end - start) * HOP_S > _LONGEST_SYLLABLE_S for start, end in holds)
    return bool(changed < (_LEAST_CHANGED_BESIDE_A_HOLD_SHARE if is_held else _LEAST_CHANGED_SHARE))


def _takes_turns(speech: Speech) -> bool:
    """Clear phrases at two far pitches, as a man's and a woman's. Two like voices are not told apart."""
    clear = speech.loud & speech.pitch.voiced & (speech.pitch.strength > _CLEAR_STRENGTH)
    ranges = np.array(
        [
            np.quantile(12 * np.log2(speech.pitch.f0_hz[phrase][clear[phrase]]), (0.15, 0.5, 0.85))
            for phrase in speech.phrases
            if clear[phrase].sum() >= max(_TURN_FRAMES, speech.loud[phrase].sum() / 2)
        ]
    )
    if len(ranges) < 2:
        return False
    low, high = ranges[ranges[:, 1].argsort()[[0, -1]]]
    return bool(high[1] - low[1] > _OTHER_TALKER_SEMITONES and high[0] - low[2] > _APART_SEMITONES)


def _hums(speech: Speech) -> bool:
    whole = Vowel(speech.samples, speech.pitch, speech.spectrum, speech.bandwidth_hz, speech.start_s)
    return indicators.mains_share(whole.middle(_HUM_SOUGHT_S)) > _MAINS_SHARE


def _loud_as_recorded(speech: Speech, side: Samples) -> Samples:
    spans = (speech.start_s + np.array(runs(speech.loud)) * HOP_S) * speech.source_rate_hz
    return np.concatenate([side[start:end] for start, end in spans.astype(np.intp)])


def _as_vowel(speech: Speech) -> Vowel:
    loud, pitch = speech.loud, speech.pitch
    samples = normalised(speech.samples[: len(loud) * HOP][loud.repeat(HOP)])
    track = PitchTrack(pitch.times_s[loud], pitch.f0_hz[loud], pitch.strength[loud])
    return Vowel(samples, track, speech.spectrum, speech.bandwidth_hz, speech.start_s)

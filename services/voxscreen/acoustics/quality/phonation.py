"""Whether somebody held a sound, with or without voice, for long enough to judge it."""

from voxscreen.acoustics.measures.clinical import hnr_db
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.acoustics.quality import indicators

SHORTEST_VOWEL_S = 0.3
CLEAR_OF_BACKGROUND_DB = 15
GLIDE_SEMITONES = 1.2
DELIBERATE_S = 1.0

_PERIODIC = 0.5
_VOICED_SHARE = 0.5
_TRACES_OF_VOICE_SHARE = 0.3
_TRACE_SD = 3.5
_WHISPER_PEAK_DB = 2
_ROUGH_HNR_DB = 6
_PLAIN_AH_DB = 10
_CLOSED_MOUTH_DB = -3
_TALK_S = 0.25
_LEAST_STEADY_SHARE = 1 / 3
_CHANGING_DB = 2.7
_CLEAR_STRENGTH, _CLEAR_SHARE = 0.8, 0.6
_TALK_AWAY_SEMITONES, _TALK_MOVE_SEMITONES = 1.3, 0.7
_GLIDING_LINE_SHARE = 0.01
# How long talk may hold a sound: any, one that glides or runs on from the talk, and one that is no "ah".
_SYLLABLE_S, _DRAWN_OUT_SYLLABLE_S, _MURMUR_S = 0.45, 0.8, 1.0
# How much voice over a steady background counts as talk, and as a try at the vowel.
_HEARD_TALK_S, _HEARD_TRY_S = 0.4, 0.05


def is_voiced(segment: VowelSegment) -> bool:
    return segment.stretch.periodicity >= _PERIODIC and segment.vowel.pitch.voiced.mean() >= _VOICED_SHARE


def is_voiceless(segment: VowelSegment) -> bool:
    """Nothing but breath. Even the corpora's aphonic patients nearly all leave a trace of a harmonic."""
    vowel = segment.vowel
    return vowel.pitch.voiced.mean() < _VOICED_SHARE and indicators.harmonic_trace(vowel) < _TRACE_SD


def is_rough(segment: VowelSegment) -> bool:
    return (hnr_db(segment.vowel.pitch) or 0) < _ROUGH_HNR_DB


def is_whispered(segment: VowelSegment) -> bool:
    """Breath through a mouth open for "ah", as against the room's own noise."""
    spectrum = segment.vowel.spectrum
    a_person = (
        segment.vowel.pitch.voiced.mean() > _TRACES_OF_VOICE_SHARE
        or indicators.peak_db(spectrum) > _WHISPER_PEAK_DB
        or is_held_in_a_quiet_room(segment)
    )
    return indicators.formant_db(spectrum) > indicators.OPEN_MOUTH_DB and a_person


def is_deliberate_whisper(segment: VowelSegment) -> bool:
    """It starts and stops in a quiet room, as a machine's noise does not. Its formants may be weak."""
    return not is_voiced(segment) and is_held_in_a_quiet_room(segment) and is_whispered(segment)


def is_held_in_a_quiet_room(segment: VowelSegment) -> bool:
    stretch = segment.stretch
    return stretch.duration_s > DELIBERATE_S and (stretch.above_background_db or 0) > CLEAR_OF_BACKGROUND_DB


def not_held(segment: VowelSegment) -> str | None:
    """The code for a sound that is talk, or too short."""
    stretch = segment.stretch
    if stretch.talk_s > _TALK_S and stretch.steady_s < _longest_syllable_s(segment):
        return "no_vowel"
    if stretch.duration_s < SHORTEST_VOWEL_S or stretch.in_bursts:
        return "too_short"
    # A voice that breaks is unsteady in level too, but it keeps its vowel.
    unsteady = stretch.steady_s < _LEAST_STEADY_SHARE * stretch.duration_s
    return "no_vowel" if unsteady and stretch.variation_db > _CHANGING_DB and not _rough_ah(segment) else None


def is_intoned(segment: VowelSegment) -> bool:
    """An EGG hears no formants, so talk shows only as a clear pitch that rises, falls and stops."""
    pitch = segment.vowel.pitch
    clear = pitch.voiced & (pitch.strength > _CLEAR_STRENGTH)
    stops = not pitch.voiced.all() or segment.stretch.talk_s > 0
    if not stops or clear.mean() < _CLEAR_SHARE:
        return False
    away, moved = indicators.intonation_semitones(pitch, clear)
    return away > _TALK_AWAY_SEMITONES and moved > _TALK_MOVE_SEMITONES


def nothing_held(segment: VowelSegment, otherwise: str) -> str:
    """When only the background held still, the advice is about any voice that was heard over it."""
    louder_s = segment.stretch.louder_s
    return "no_vowel" if louder_s > _HEARD_TALK_S else "too_short" if louder_s > _HEARD_TRY_S else otherwise


def _rough_ah(segment: VowelSegment) -> bool:
    """A lone "ah" that the voice is too disordered to keep steady. Another try would be no better."""
    alone = segment.stretch.talk_s <= _TALK_S
    return is_rough(segment) and alone and indicators.formant_db(segment.vowel.spectrum) > _PLAIN_AH_DB


def _longest_syllable_s(segment: VowelSegment) -> float:
    """Among talk, the less a sound is like a deliberate "ah", the longer it must be held to count as one."""
    if indicators.formant_db(segment.vowel.spectrum) < _CLOSED_MOUTH_DB:
        return _MURMUR_S
    return _DRAWN_OUT_SYLLABLE_S if segment.stretch.adjoins_talk or _glides(segment) else _SYLLABLE_S


def _glides(segment: VowelSegment) -> bool:
    """A rough voice's pitch jumps to subharmonics while its harmonics stay put. In talk both move."""
    line_hz, wander_hz = segment.vowel.strongest_line
    pitch_moves = indicators.glide_semitones(segment.vowel.pitch) > GLIDE_SEMITONES
    return pitch_moves and wander_hz > _GLIDING_LINE_SHARE * line_hz

"""Whether a hum, a tone or the background took the voice's place, or covered it."""

from voxscreen.acoustics.audio.framing import median
from voxscreen.acoustics.measures.clinical import hnr_db
from voxscreen.acoustics.measures.pitch import CEILING_HZ
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.acoustics.quality import indicators, phonation
from voxscreen.acoustics.restoration.hum import MAINS_HZ

_BUZZ_GLIDE_SEMITONES = 0.08
_BUZZ_OFF_MAINS_HZ = 0.1
_LINE_OFF_MAINS_HZ = 0.2
_HIGHEST_MAINS_HARMONIC = 10
_MAINS_WANDER_HZ, _MAINS_HARMONIC_WANDER_HZ = 0.5, 0.15

# A soft "oo" is nearly a pure tone, but no voice is one above the range of its pitch.
_PURE_DB, _PURE_ABOVE_VOICES_DB = 27, 16
_TONE_WANDER_SHARE = 0.0005
_TONE_WANDER_HZ = 0.5
_EVEN_SWEEP_SEMITONES = 0.006
_CHORD_FUNDAMENTAL_DB = -35
_CHORD_GLIDE_SEMITONES = 0.3

_HISS_UNDER_VOICE_DB, _HISS_UNDER_WHISPER_DB = -12.5, -9
# Background caps the HNR, so one this much higher shows that the other sound stopped for the vowel.
_STOPPED_DB = 8
# An HNR this far under that cap, and this low, is the voice's own.
_OWN_NOISE_DB, _BREATH_HNR_DB = 6, 2


def hum_or_tone(segment: VowelSegment) -> str | None:
    """The code for a sound that is steadier or purer than a person's."""
    line_hz, wander_hz = segment.vowel.strongest_line
    if _is_mains(segment, line_hz, wander_hz):
        return "hum"
    pitch = segment.vowel.pitch
    purest_db = _PURE_ABOVE_VOICES_DB if line_hz > CEILING_HZ else _PURE_DB
    pure = indicators.purity_db(segment.vowel.spectrum) > purest_db
    fixed = wander_hz < min(_TONE_WANDER_SHARE * line_hz, _TONE_WANDER_HZ)
    swept = (
        indicators.glide_semitones(pitch) > phonation.GLIDE_SEMITONES
        and indicators.unevenness_semitones(pitch) < _EVEN_SWEEP_SEMITONES
    )
    return "tone" if pure or fixed or swept or _is_chord(segment) else None


def under_hum(segment: VowelSegment, share: float) -> bool:
    """Hum mixed with drift, noise or a voice has no steady pitch or line, and passes for a rough voice."""
    return phonation.is_rough(segment) and indicators.mains_share(segment.vowel) > share


def is_drowned(segment: VowelSegment) -> bool:
    hiss_db = indicators.hiss_db(segment.vowel.spectrum, segment.vowel.bandwidth_hz)
    if phonation.is_voiced(segment):
        hissing = hiss_db > _HISS_UNDER_VOICE_DB
    else:
        hissing = hiss_db > _HISS_UNDER_WHISPER_DB and not phonation.is_held_in_a_quiet_room(segment)
    if hissing or segment.stretch.talked_over:
        return True
    clear_db = segment.stretch.above_background_db
    if clear_db is None or clear_db >= phonation.CLEAR_OF_BACKGROUND_DB:
        return False
    hnr = hnr_db(segment.vowel.pitch) or 0.0
    stopped = hnr > clear_db + _STOPPED_DB
    # No quieter room would help a voice that is nearly all breath, and it must reach a clinician.
    own_noise = hnr < min(clear_db - _OWN_NOISE_DB, _BREATH_HNR_DB)
    return not stopped and not own_noise


def _is_mains(segment: VowelSegment, line_hz: float, wander_hz: float) -> bool:
    pitch = segment.vowel.pitch
    # In a buzz no single line is clear of the noise, but all of them together fix the pitch.
    buzzes = pitch.voiced.all() and indicators.glide_semitones(pitch) < _BUZZ_GLIDE_SEMITONES
    fixed_hz = float(median(pitch.f0_hz)) if buzzes else 0
    for mains_hz in MAINS_HZ:
        if min(abs(fixed_hz - mains_hz), abs(fixed_hz / 2 - mains_hz)) < _BUZZ_OFF_MAINS_HZ:
            return True
        harmonic = max(round(line_hz / mains_hz), 1)
        on_mains = abs(line_hz / harmonic - mains_hz) < _LINE_OFF_MAINS_HZ
        still = wander_hz < (_MAINS_WANDER_HZ if harmonic == 1 else _MAINS_HARMONIC_WANDER_HZ)
        if on_mains and still and harmonic <= _HIGHEST_MAINS_HARMONIC:
            return True
    return False


def _is_chord(segment: VowelSegment) -> bool:
    vowel = segment.vowel
    # A telephone takes away a low voice's first harmonics too.
    if vowel.bandwidth_hz < NARROW_BAND_BELOW_HZ or not phonation.is_voiced(segment):
        return False
    hollow = indicators.fundamental_db(vowel) < _CHORD_FUNDAMENTAL_DB
    return hollow and indicators.glide_semitones(vowel.pitch) < _CHORD_GLIDE_SEMITONES

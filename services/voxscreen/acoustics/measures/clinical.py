"""The measures that a clinician reads.

Pitch, breaks and phonation time cover the whole phonation. The rest cover its held part, without the onset
and the fading end, where perturbation is high in any voice.
"""

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Values, decibels, median, runs
from voxscreen.acoustics.measures.cepstrum import cpps_db
from voxscreen.acoustics.measures.contact import cycle_shapes, quotients
from voxscreen.acoustics.measures.cycles import jitter_local_pct, shimmer_local_pct
from voxscreen.acoustics.measures.fundamental import SMOOTH_STEP_OCTAVES, heard_f0_hz
from voxscreen.acoustics.measures.pitch import FINE_HOP, PitchTrack, track_pitch
from voxscreen.acoustics.measures.spectrum import tilt_db_per_octave
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.results.measures import EggMeasures, VoiceMeasures

_FEWEST_VOICED_FRAMES = 3
_SHORTEST_BREAK_S = 0.02
_THROUGHOUT = 0.9
_SEMITONE = 2 ** (1 / 12)
_FROM_CYCLES = ("jitter_local_pct", "shimmer_local_pct")
_FROM_PITCH = ("f0_hz", "f0_sd_semitones")
_WITHIN_RANGE = (
    *("f0_sd_semitones", *_FROM_CYCLES, "hnr_db", "cpps_db"),
    *("voiced_fraction", "voice_breaks", "signal_type", "cape_v_severity"),
)


def voice_measures(segment: VowelSegment) -> VoiceMeasures:
    vowel = segment.vowel
    pitch = _phonation_pitch(segment)
    f0_hz = _voiced_f0_hz(pitch)
    jitter, shimmer = jitter_local_pct(vowel.cycles), shimmer_local_pct(vowel.cycles)
    hnr = hnr_db(vowel.pitch)
    kind = _signal_type(vowel.pitch, hnr, jitter, shimmer)
    heard = vowel.heard_f0_hz if pitch is vowel.pitch else heard_f0_hz(segment.phonation, pitch)
    mean_hz, doubtful = _mean_f0_hz(f0_hz, heard)
    unreliable = (*doubtful, *(_FROM_CYCLES if kind == 3 else ()))
    return VoiceMeasures(
        f0_hz=vowel.outlying_f0_hz or mean_hz,
        f0_sd_semitones=None if f0_hz is None else float(12 * np.log2(f0_hz).std()),
        jitter_local_pct=jitter,
        shimmer_local_pct=shimmer,
        hnr_db=hnr,
        cpps_db=cpps_db(segment.unfiltered),
        spectral_tilt_db_per_octave=tilt_db_per_octave(vowel.spectrum),
        voiced_fraction=float(pitch.voiced.mean()),
        voice_breaks=None if f0_hz is None else _voice_breaks(pitch),
        phonation_s=len(segment.phonation) / RATE_HZ,
        signal_type=kind,
        unreliable=_WITHIN_RANGE if vowel.outlying_f0_hz else unreliable,
    )


def egg_measures(vowel: Vowel) -> EggMeasures:
    contact_quotient, speed_quotient = quotients(cycle_shapes(vowel))
    return EggMeasures(
        f0_hz=_mean_f0_hz(_voiced_f0_hz(vowel.pitch), vowel.heard_f0_hz)[0],
        contact_quotient=contact_quotient,
        speed_quotient=speed_quotient,
        jitter_local_pct=jitter_local_pct(vowel.cycles),
    )


def hnr_db(pitch: PitchTrack) -> float | None:
    """The mean over every sounding frame, voiced or not, so that a severe voice keeps its low value.

    A frame whose best correlation is r has a harmonics-to-noise ratio of 10·log₁₀(r / (1 − r)) dB. Here
    one frame has 20 dB, one has 0 dB, and a silent one does not count:

    >>> strength = np.array([100 / 101, 0.5, 0])
    >>> round(hnr_db(PitchTrack(np.arange(3) / 100, np.array([200, np.nan, np.nan]), strength)), 1)
    10.0
    """
    strength = np.minimum(pitch.strength[pitch.strength > 0], 1 - 1e-6)
    return float(decibels(strength / (1 - strength)).mean()) if len(strength) else None


def _phonation_pitch(segment: VowelSegment) -> PitchTrack:
    """A closer look is taken unless the track that is already there is whole and smooth."""
    pitch = segment.vowel.pitch
    smooth = (np.abs(np.diff(np.log2(pitch.f0_hz))) < SMOOTH_STEP_OCTAVES).all()
    whole = len(segment.phonation) == len(segment.vowel.samples)
    return pitch if smooth and whole else track_pitch(segment.phonation, FINE_HOP)


def _voiced_f0_hz(pitch: PitchTrack) -> Values | None:
    f0_hz = pitch.f0_hz[pitch.voiced]
    return f0_hz if len(f0_hz) >= _FEWEST_VOICED_FRAMES else None


def _mean_f0_hz(tracked_hz: Values | None, heard_hz: Values) -> tuple[float | None, tuple[str, ...]]:
    """The mean, and the measures that subharmonics make unreliable.

    A track that stays on a subharmonic is an octave error, and is put right. One that moves between the
    two keeps the mean that Praat would give, so that clinics can compare them, and is marked.
    """
    if tracked_hz is None:
        return None, ()
    mean_hz = float(tracked_hz.mean())
    if (heard_hz > tracked_hz).mean() > _THROUGHOUT:
        jumps = np.log(tracked_hz).std() > np.log(heard_hz).std() + np.log(_SEMITONE)
        return float(heard_hz.mean()), ("f0_sd_semitones",) if jumps else ()
    return mean_hz, _FROM_PITCH if heard_hz.mean() > _SEMITONE * mean_hz else ()


def _voice_breaks(pitch: PitchTrack) -> int:
    """Losses of voicing after it has begun and before it ends."""
    return sum(
        bool(pitch.times_s[end] - pitch.times_s[start] >= _SHORTEST_BREAK_S)
        for start, end in runs(~pitch.voiced)
        if start > 0 and end < len(pitch.f0_hz)
    )


def _signal_type(pitch: PitchTrack, hnr: float | None, jitter: float | None, shimmer: float | None) -> int:
    """Titze's types: 1 nearly periodic, 2 with subharmonics or strong modulation, 3 aperiodic."""
    voiced_fraction = pitch.voiced.mean()
    if hnr is None or jitter is None or shimmer is None or voiced_fraction < 0.6 or hnr < 5 or jitter > 5:
        return 3
    semitones = 12 * np.log2(pitch.f0_hz[pitch.voiced])
    bifurcated = (np.abs(semitones - median(semitones)) > 3).mean()
    return 2 if voiced_fraction < 0.95 or bifurcated > 0.05 or jitter > 2 or shimmer > 10 or hnr < 10 else 1

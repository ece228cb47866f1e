"""AVQI 03.01 (Barsties and Maryn, 2015) and ABI (Barsties v. Latoszek and others, 2017)."""

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Samples, decibels
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.indices import spectra
from voxscreen.acoustics.indices.excitation import glottal_to_noise_ratio
from voxscreen.acoustics.indices.joining import JOINED_RATE_HZ, joined
from voxscreen.acoustics.measures import cycles
from voxscreen.acoustics.measures.cepstrum import cpps_db
from voxscreen.acoustics.measures.pitch import track_pitch
from voxscreen.acoustics.speech.intonation import track_intonation
from voxscreen.results.measures import Indices

# The median by which Praat's CPPS of a joined signal lies above ours. Both formulas assume Praat's.
_PRAAT_CPPS_ABOVE_DB = 0.2


def indices(speech: Samples, speech_rate_hz: int, vowel: Samples, vowel_rate_hz: int) -> Indices:
    """Both recordings are as recorded, level included. An index is None if a voice has too few cycles."""
    if not (
        spectra.reaches_the_top(speech, speech_rate_hz) and spectra.reaches_the_top(vowel, vowel_rate_hz)
    ):
        return Indices()
    whole = joined(speech, speech_rate_hz, vowel, vowel_rate_hz)
    if whole is None:
        return Indices()
    analysed = resample(whole, JOINED_RATE_HZ, RATE_HZ)
    cpps = cpps_db(analysed) + _PRAAT_CPPS_ABOVE_DB
    # One search for pulses serves both. AVQI's script looks from 50 to 400 Hz, and ABI's from 70 to 600.
    pulses = cycles.find_cycles(analysed, track_intonation(analysed))
    shimmer_pct, shimmer_db = cycles.shimmer_local_pct(pulses), cycles.shimmer_local_db(pulses)
    if shimmer_pct is None or shimmer_db is None:
        return Indices()
    shared = (cpps, shimmer_pct, shimmer_db)
    return Indices(avqi=_avqi(whole, analysed, *shared), abi=_abi(whole, pulses, *shared))


def _avqi(
    whole: Samples, analysed: Samples, cpps: float, shimmer_pct: float, shimmer_db: float
) -> float | None:
    pitch = track_pitch(analysed)
    if not pitch.voiced.any():
        return None
    strength = np.minimum(pitch.strength[pitch.voiced], 1 - 1e-6)
    hnr_db = float(decibels(strength / (1 - strength)).mean())
    slope_db, tilt_db = spectra.slope_and_tilt_db(whole)
    perturbation = -0.006 * hnr_db - 0.037 * shimmer_pct + 0.941 * shimmer_db
    return round(2.8902 * (4.152 - 0.177 * cpps + perturbation + 0.01 * slope_db + 0.093 * tilt_db), 2)


def _abi(
    whole: Samples, pulses: cycles.Cycles, cpps: float, shimmer_pct: float, shimmer_db: float
) -> float | None:
    jitter_pct = cycles.jitter_local_pct(pulses)
    if jitter_pct is None:
        return None
    period_sd_s = float(np.nanstd(pulses.periods_s))
    perturbation = -0.193 * jitter_pct + 1.473 * shimmer_db - 0.088 * shimmer_pct - 68.295 * period_sd_s
    high_noise, hnr_db, h1_h2_db = spectra.frame_terms(whole)
    noise = -1.283 * glottal_to_noise_ratio(whole, JOINED_RATE_HZ) - 0.396 * high_noise + 0.01 * hnr_db
    return round(2.9257 * (5.0448 - 0.172 * cpps + perturbation + noise + 0.017 * h1_h2_db), 2)

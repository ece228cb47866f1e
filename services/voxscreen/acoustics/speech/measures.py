"""The measures of read speech that a clinician reads. All leave out the pauses."""

import numpy as np

from voxscreen.acoustics.audio.framing import Values, median
from voxscreen.acoustics.measures.cepstrum import cpps_db
from voxscreen.acoustics.speech.phrases import Speech
from voxscreen.results.measures import SpeechMeasures

# A whisper has stray voiced frames, and their pitch is no one's.
_LEAST_VOICED_SHARE = 0.15
# Further than this from the median, a frame is a creak, a hiss or the tracker's slip of an octave.
_WIDEST_SEMITONES = 11


def speech_measures(speech: Speech) -> SpeechMeasures:
    f0_hz = speaking_f0_hz(speech)
    return SpeechMeasures(
        cpps_db=cpps_db(speech.join(speech.unfiltered)),
        f0_hz=None if f0_hz is None else float(f0_hz.mean()),
        f0_sd_semitones=None if f0_hz is None else float(12 * np.log2(f0_hz).std()),
        voiced_fraction=float(speech.pitch.voiced[speech.spoken].mean()),
        speaking_s=round(speech.spoken_s, 2),
    )


def speaking_f0_hz(speech: Speech) -> Values | None:
    """Of the voiced frames, or None if they are too few."""
    f0_hz = speech.pitch.f0_hz[speech.pitch.voiced & speech.spoken]
    if len(f0_hz) < _LEAST_VOICED_SHARE * speech.spoken.sum():
        return None
    kept: Values = f0_hz[np.abs(12 * np.log2(f0_hz / median(f0_hz))) < _WIDEST_SEMITONES]
    return kept if len(kept) else None

"""Made-up sentences in a synthetic voice. They test code, and are no evidence of accuracy."""

import numpy as np

from voxscreen.acoustics.audio.framing import Samples, Values, frames
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.synthesis import synthesise, vocal_tract

# Fine enough that bending the pitch by linear interpolation adds no noise.
_RATE_HZ = 96_000
_WINDOW = 4096
_HOP = _WINDOW // 4
_HOP_S = _HOP / _RATE_HZ
# A sound is a man's first three formants in Hz, the level of its voicing and that of its hiss.
_VOWELS = np.array(
    [
        (680, 1250, 2600, 1.0, 0),
        (520, 1800, 2500, 0.9, 0),
        (300, 2200, 2900, 0.6, 0),
        (460, 920, 2500, 0.9, 0),
        (320, 970, 2300, 0.6, 0),
    ]
)
_CONSONANTS = np.array(
    [
        (250, 1100, 2400, 0.7, 0),  # m
        (340, 1300, 2700, 0.7, 0),  # l
        (300, 700, 2300, 0.9, 0),  # w
        (250, 1700, 2600, 0.1, 0),  # d
        (350, 1600, 2600, 0, 0.02),  # s
    ]
)
# Brisk, with a voice that falls and fades to each full stop, or the bundled model hears a disorder.
_SYLLABLES = 12
_CONSONANT_S, _VOWEL_S = (0.045, 0.07), (0.05, 0.1)
_GLIDE = np.hanning(5) / 2
_FALL_SEMITONES, _ACCENT_SEMITONES, _ACCENTS = 5.5, 2.0, 2.5
_FADE_DB = 14
# A hoarse voice labours: at the first HNR in dB, a syllable lasts twice as long as at the second.
_SLOWING = ((6, 25), (2, 1))
_COLOUR_HZ, _COLOUR_DB = (3000, 6000), (0, -12)
_HISS_FROM_HZ = 5500
_ROOM_NOISE = 1e-4
_PEAK = 0.5


def synthesise_sentences(
    *,
    f0_hz: float = 200.0,
    sentences: int = 3,
    pause_s: float = 0.4,
    jitter_pct: float = 0.3,
    shimmer_pct: float = 2.0,
    hnr_db: float = 28.0,
    rate_hz: int = 44_100,
    seed: int = 0,
) -> Samples:
    """Sentences of about 1.6 s, with a quiet room's pause around each. The voice is that of `synthesise`."""
    random = np.random.default_rng(seed)
    pause = np.zeros(round(pause_s * _RATE_HZ))
    parts: list[Values] = [pause]
    for _ in range(sentences):
        sounds = _sounds(random, float(np.interp(hnr_db, *_SLOWING)))
        held = synthesise(
            f0_hz=f0_hz,
            duration_s=((len(sounds) - 1) * _HOP + _WINDOW) / _RATE_HZ,
            jitter_pct=jitter_pct,
            shimmer_pct=shimmer_pct,
            hnr_db=hnr_db,
            rate_hz=_RATE_HZ,
            seed=int(random.integers(1 << 30)),
        )
        parts += [_intoned(_articulated(held.voice, sounds, f0_hz, random), random), pause]
    whole = resample(np.concatenate(parts), _RATE_HZ, rate_hz)
    whole *= _PEAK / np.abs(whole).max()
    return np.asarray(whole + _ROOM_NOISE * random.standard_normal(len(whole)), np.float32)


def _sounds(random: np.random.Generator, slowing: float) -> Values:
    """One row for each hop, gliding from sound to sound."""
    count = round(_SYLLABLES / slowing)
    consonants, vowels = (np.resize(random.permutation(kind), (count, 5)) for kind in (_CONSONANTS, _VOWELS))
    lengths_s = np.column_stack([slowing * random.uniform(*span, count) for span in (_CONSONANT_S, _VOWEL_S)])
    rows = np.hstack((consonants, vowels)).reshape(-1, 5).repeat((lengths_s.ravel() / _HOP_S).astype(int), 0)
    return np.apply_along_axis(np.convolve, 0, rows, _GLIDE, "valid")


def _articulated(held: Samples, sounds: Values, f0_hz: float, random: np.random.Generator) -> Values:
    """Frame by frame, the formants of "ah" are exchanged for each sound's."""
    hz, taper = np.fft.rfftfreq(_WINDOW, 1 / _RATE_HZ), np.hanning(_WINDOW)
    rows, ah = frames(held, _WINDOW, _HOP), vocal_tract(hz, f0_hz)
    hiss = random.standard_normal(len(held))
    hiss_rows = frames(hiss.astype(np.float32), _WINDOW, _HOP)
    hiss_shape = 2 / (1 + (_HISS_FROM_HZ / (hz + 1)) ** 4) / (1 + (hz / (3 * _HISS_FROM_HZ)) ** 4)
    colour = 10 ** (np.interp(hz, _COLOUR_HZ, _COLOUR_DB) / 20)
    said = np.zeros(len(held))
    for index, (row, noise, (*formants_hz, voicing, hissing)) in enumerate(
        zip(rows, hiss_rows, sounds, strict=False)
    ):
        voice = np.fft.rfft(row * taper) * vocal_tract(hz, f0_hz, formants_hz) * colour / ah
        breath = np.fft.rfft(noise * taper) * hiss_shape
        mixed = voicing * voice / np.linalg.norm(voice) + hissing * breath / np.linalg.norm(breath)
        said[index * _HOP :][:_WINDOW] += np.fft.irfft(mixed) * taper
    return said


def _intoned(said: Values, random: np.random.Generator) -> Values:
    """Played faster and slower, so that the pitch falls through the sentence and rises on its accents."""
    progress = np.linspace(0, 1, len(said))
    semitones = _FALL_SEMITONES * (0.5 - progress)
    semitones += _ACCENT_SEMITONES * np.sin(2 * np.pi * (_ACCENTS * progress + random.random()))
    fading = said * 10 ** (-_FADE_DB * progress / 20)
    return np.interp(np.cumsum(2 ** (semitones / 12)), np.arange(len(said)), fading, right=0)

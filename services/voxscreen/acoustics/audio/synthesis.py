"""A source-filter /a/ and its EGG, with known perturbation. It tests code, and is no evidence of accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxscreen.acoustics.audio.framing import Samples, Values
from voxscreen.acoustics.audio.resampling import resample

# Pulses are drawn this finely so that a period is not rounded to the samples of the output.
_SOURCE_RATE_HZ = 96_000
# Centre and bandwidth in Hz of a man's formants. They rise with F0 towards a woman's.
_FORMANTS = ((700, 130), (1150, 140), (2600, 190), (3500, 260), (4500, 350), (5600, 500), (6800, 700))
_OPEN_QUOTIENT = 0.65
_PEAK = 0.5
_WANDER_SEMITONES = 0.1
_FADE_S = 0.01
# The share of the contact phase that the folds spend closing.
_CLOSING_SHARE = 0.2


@dataclass(frozen=True)
class SyntheticVowel:
    voice: Samples
    egg: Samples
    rate_hz: int


def synthesise(
    *,
    f0_hz: float = 200.0,
    duration_s: float = 2.0,
    jitter_pct: float = 0.3,
    shimmer_pct: float = 2.0,
    hnr_db: float = 28.0,
    contact_quotient: float = 0.48,
    formants_hz: Sequence[float] = (),
    rate_hz: int = 44_100,
    seed: int = 0,
) -> SyntheticVowel:
    """A sustained vowel whose two channels share every glottal cycle, each peaking at half of full scale.

    Jitter and shimmer are the local measures of the source's periods and amplitudes. `hnr_db` is the ratio
    of the pulses to the breath noise, so the measured HNR is lower when jitter or shimmer is high. The
    contact quotient holds at a quarter of the EGG's height. `formants_hz` replaces the lowest formants, as
    a man would have them, to make another vowel.
    """
    random = np.random.default_rng(seed)
    count = int(duration_s * f0_hz * 1.5) + 8
    nominal_s = np.arange(count) / f0_hz
    wander = sum(np.sin(2 * np.pi * (hz * nominal_s + random.random())) for hz in (0.7, 1.9, 4.3))
    periods_s = _perturbed(random, count, jitter_pct) / (f0_hz * 2 ** (_WANDER_SEMITONES * wander / 12))
    times_s = np.arange(round(duration_s * _SOURCE_RATE_HZ)) / _SOURCE_RATE_HZ

    # Each pulse has the same shape and ends at its closure, so only its timing carries the jitter.
    closures_s = np.cumsum(periods_s) - periods_s[0]
    cycle = np.searchsorted(closures_s, times_s, side="right")
    until_closure = (closures_s[cycle] - times_s) * f0_hz
    opened = np.maximum(1 - until_closure / _OPEN_QUOTIENT, 0)
    flow = 6.75 * opened**2 * (1 - opened) * _perturbed(random, count, shimmer_pct)[cycle]
    contact = _contact((times_s - closures_s[cycle - 1]) * f0_hz, contact_quotient)

    flow, contact = (resample(signal, _SOURCE_RATE_HZ, rate_hz) for signal in (flow, contact))
    breath = random.standard_normal(len(flow)) * (0.6 + 0.4 * flow)
    hz = np.fft.rfftfreq(len(flow), 1 / rate_hz)
    tract = vocal_tract(hz, f0_hz, formants_hz)
    # Radiation from the lips differentiates the flow, and the folds' soft closure dulls the top.
    pulses = np.fft.irfft(np.fft.rfft(flow) * tract * 1j * hz / (1 + 1j * hz / 3000), len(flow))
    noise = np.fft.irfft(np.fft.rfft(breath) * tract * hz / (hz + 300), len(flow))
    voice = pulses / pulses.std() + noise / noise.std() * 10 ** (-hnr_db / 20)
    egg = contact - contact.mean() + 0.002 * random.standard_normal(len(contact))
    return SyntheticVowel(_finished(voice, rate_hz), _finished(egg, rate_hz), rate_hz)


def _perturbed(random: np.random.Generator, count: int, local_pct: float) -> Values:
    """Values around 1 whose mean difference from one to the next is `local_pct` percent."""
    steps = random.standard_normal(count)
    return np.asarray(np.maximum(1 + steps * (local_pct / 100 / np.abs(np.diff(steps)).mean()), 0.3))


def _contact(phase: Values, quotient: float) -> Values:
    """An abrupt closing, a peak, and a gradual opening that crosses a quarter of the height on time."""
    closing = _CLOSING_SHARE * quotient
    rising = np.sin(np.pi / 2 * np.minimum(phase / closing, 1))
    # The rise passes a quarter of the height this long after the closure.
    delay = closing * 2 / np.pi * np.arcsin(0.25)
    opening = np.maximum(phase - closing, 0) / (quotient + delay - closing)
    return np.asarray(rising * 0.25 ** (opening**2.5))


def vocal_tract(hz: Values, f0_hz: float, formants_hz: Sequence[float] = ()) -> np.ndarray:
    """The complex response of "ah", or of the sound whose first formants a man has at `formants_hz`."""
    scale = float(np.interp(f0_hz, (120, 220), (1, 1.16)))
    response = np.ones(len(hz), complex)
    for index, (usual_hz, bandwidth_hz) in enumerate(_FORMANTS):
        centre_hz = formants_hz[index] if index < len(formants_hz) else usual_hz
        relative = hz / (centre_hz * scale)
        response /= 1 - relative**2 + 1j * relative * bandwidth_hz / centre_hz
    # A real tract has formants without end. Their skirts keep the top of the spectrum from collapsing.
    skirts = 0.6 * np.minimum(hz / (4000 * scale), 2) ** 2 + 3 * np.clip((hz / scale - 3800) / 2000, 0, 1)
    return np.asarray(response * np.exp(skirts))


def _finished(signal: Values, rate_hz: int) -> Samples:
    from_edge = np.minimum(np.arange(len(signal)), np.arange(len(signal))[::-1])
    faded = signal * np.minimum((from_edge + 1) / (_FADE_S * rate_hz), 1)
    return np.asarray(faded * (_PEAK / np.abs(faded).max()), np.float32)

"""Sounds that the corpora lack, made at the analysis rate: other vowels, humming, and machines."""

import numpy as np
from scipy import signal
from scipy.linalg import solve_toeplitz

from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.synthesis import synthesise

# The ranges of a man's first three formants, in Hz.
FORMANTS = {
    "ah": ((640, 820), (1020, 1350), (2350, 2750)),
    "ee": ((240, 340), (2000, 2400), (2700, 3200)),
    "ay": ((340, 450), (1900, 2250), (2500, 2800)),
    "oh": ((340, 430), (620, 820), (2300, 2600)),
    "oo": ((250, 360), (600, 1300), (2100, 2500)),
    "mm": ((220, 300), (950, 1400), (2000, 2500)),
}
_ORDER = 18


def between(random, low, high):
    """Evenly spread on a logarithmic scale."""
    return float(low * (high / low) ** random.random())


def filtered(samples, order, corner_hz, kind):
    return signal.sosfilt(signal.butter(order, corner_hz, kind, fs=RATE_HZ, output="sos"), samples)


def mixed(samples, other, under_db):
    return samples + other * (samples.std() / (other.std() + 1e-12) * 10 ** (-under_db / 20))


def shaped(samples, gain_db):
    """Through the filter whose gain is that function of the frequency."""
    size = 1 << len(samples).bit_length()
    gain = 10 ** (gain_db(np.maximum(np.fft.rfftfreq(size, 1 / RATE_HZ), 30)) / 20)
    return np.fft.irfft(np.fft.rfft(samples, size) * gain)[: len(samples)]


def coloured(samples, random, depth_db):
    """With a random tilt, and bumps about an octave wide."""
    octaves = np.arange(-5, 3.1, 0.8)
    gains_db = depth_db * (random.standard_normal(len(octaves)) + 0.6 * random.standard_normal() * octaves)
    return shaped(samples, lambda hz: np.interp(np.log2(hz / 1000), octaves, gains_db))


def with_tract_of(samples, donor):
    """One voice's pulses and noise through another's mouth, so that a disorder comes with every vowel."""
    return signal.lfilter(_predictor(samples), _predictor(donor), samples)


def hummed(samples, random):
    """A closed mouth passes the lowest harmonics, and a little of the rest through the nose."""
    murmur = filtered(samples, random.integers(4, 7), random.uniform(250, 420), "lowpass")
    return mixed(murmur, coloured(samples, random, 4), random.uniform(30, 55))


def without_a_mouth(samples, random):
    """A voice's own pulses and noise with no formants, as an engine or a reed would sound."""
    source = coloured(signal.lfilter(_predictor(samples), 1, samples), random, random.uniform(1, 2.5))
    source = filtered(source, 1, between(random, 150, 4000), "lowpass")
    noise = filtered(random.standard_normal(len(source)), 1, between(random, 150, 4000), "lowpass")
    return mixed(source, noise, random.uniform(0, 25))


def weakened(samples, random):
    """The same mouth over folds that barely close: a strong first harmonic, or nothing but breath."""
    if random.random() < 0.5:
        drop_db = random.uniform(4, 12)
        return shaped(samples, lambda hz: np.interp(hz, (250, 500), (0, -drop_db)))
    breath = signal.lfilter([1], _predictor(samples), random.standard_normal(len(samples)))
    breath = filtered(breath, 1, between(random, 200, 1500), "highpass")
    return mixed(breath, samples, random.uniform(3, 30))


def faltering(samples, random):
    """With the breaks of a spasm, a tremor of pitch and loudness, or a breath that runs out."""
    places = np.arange(len(samples))
    kind = random.integers(3)
    if kind == 0:
        gain = np.ones(len(samples))
        for place in random.choice(places, random.integers(1, 5)):
            reach, edge = between(random, 0.02, 0.12) * RATE_HZ, between(random, 0.001, 0.04) * RATE_HZ
            gain *= np.clip((np.abs(places - place) - reach) / edge, between(random, 0.001, 0.2), 1)
    elif kind == 1:
        turn = 2 * np.pi * random.uniform(3.5, 8) / RATE_HZ
        fine = signal.resample_poly(samples, 4, 1)
        shaken = places + random.uniform(0.005, 0.06) / turn * np.sin(turn * places)
        samples = np.interp(4 * shaken, np.arange(len(fine)), fine)
        gain = 10 ** (random.uniform(0, 5) * np.sin(turn * places + 6 * random.random()) / 20)
    else:
        gain = 10 ** (-random.uniform(6, 20) * np.linspace(0, 1, len(samples)) ** 2 / 20)
    return mixed(samples * gain, random.standard_normal(len(samples)), random.uniform(35, 70))


def vowel(name, random, f0_hz):
    """A source through resonances, anywhere from clear to whispered."""
    count = round(random.uniform(0.6, 1.6) * RATE_HZ)
    scale = np.interp(f0_hz, (120, 220), (1, 1.16)) * random.uniform(0.95, 1.1)
    centres_hz = [scale * random.uniform(*limits) for limits in (*FORMANTS[name], (3300, 3800), (4200, 4800))]
    widths_hz = np.array([80, 90, 130, 200, 250]) * random.uniform(0.6, 1.8, 5)
    if name == "mm":
        widths_hz[1:] *= 3
    pitch = f0_hz * 2 ** (between(random, 0.04, 0.3) * _wander(random, count, 5) / 12)
    source = _pulses(random, pitch, jitter=between(random, 0.001, 0.03), shimmer=between(random, 0.01, 0.15))
    source = filtered(source, 1, between(random, 60, 1500), "lowpass")
    noise = filtered(random.standard_normal(count), 1, between(random, 500, 7000), "lowpass")
    source, noise = (_resonated(part, centres_hz, widths_hz) for part in (source, noise))
    whispered = name == "ah" and f0_hz < 300 and random.random() < 0.2
    return mixed(source, noise, random.uniform(-30, 0) if whispered else random.uniform(5, 40))


def demonstration(random, f0_hz):
    """The voice and EGG that the demo and the tests send."""
    return synthesise(
        f0_hz=f0_hz,
        duration_s=random.uniform(0.5, 1.3),
        jitter_pct=between(random, 0.1, 5),
        shimmer_pct=between(random, 0.5, 20),
        hnr_db=random.uniform(-40, 0) if f0_hz < 300 and random.random() < 0.2 else random.uniform(0, 45),
        contact_quotient=random.uniform(0.25, 0.65),
        rate_hz=RATE_HZ,
        seed=random.integers(1 << 30),
    )


def machine(random):
    """An engine, an instrument, an animal's call, or wind and water."""
    count = round(random.uniform(0.5, 1.6) * RATE_HZ)
    kind = random.integers(4)
    noise = coloured(random.standard_normal(count), random, 4)
    noise = filtered(noise, 1, between(random, 100, 7000), "lowpass")
    if kind == 0:
        sound = noise
    else:
        pitches_hz, swing = (((10, 260), (0.03, 3)), ((80, 1200), (0.01, 0.4)), ((330, 1300), (0.3, 3)))[
            kind - 1
        ]
        semitones = between(random, *swing) * _wander(random, count, between(random, 1, 6))
        pitch = between(random, *pitches_hz) * 2 ** (semitones / 12)
        sound = _pulses(random, pitch, between(random, 0.0005, 0.02), between(random, 0.01, 0.4))
        sound = coloured(filtered(sound, 1, between(random, 150, 7000), "lowpass"), random, 5)
        if kind == 3:
            # A small throat resonates higher than an adult's.
            first_hz = random.uniform(1150, 2200)
            sound = _resonated(sound, (first_hz, first_hz * random.uniform(1.4, 2.6)), (250, 400))
        sound = mixed(sound, noise, random.uniform(-3, 15) if kind == 1 else random.uniform(10, 40))
    return sound * 10 ** (between(random, 0.2, 5) * _wander(random, count, between(random, 1, 25)) / 20)


def _predictor(samples):
    lags = np.array([samples[lag:] @ samples[: len(samples) - lag] for lag in range(_ORDER + 1)], float)
    # Widens the peaks, which would otherwise sit on single harmonics of a high voice.
    lags *= np.exp(-0.5 * (2 * np.pi * 50 * np.arange(_ORDER + 1) / RATE_HZ) ** 2)
    lags[0] *= 1 + 1e-5
    return np.append(1, -solve_toeplitz(lags[:-1], lags[1:]))


def _wander(random, count, rate_hz):
    knots = random.standard_normal(int(2 * rate_hz * count / RATE_HZ) + 4)
    return signal.resample(knots, 64 * len(knots))[np.arange(count) * 48 * len(knots) // count]


def _pulses(random, pitch_hz, jitter, shimmer):
    turns = np.cumsum(pitch_hz) / RATE_HZ
    times = np.interp(np.arange(1, turns[-1]), turns, np.arange(len(turns)))
    times += np.cumsum(jitter * RATE_HZ / pitch_hz.mean() * random.standard_normal(len(times)))
    # Drawn four times finer, so that a period is not rounded to the samples.
    places = np.clip(np.rint(4 * times).astype(int), 0, 4 * len(turns) - 1)
    fine = np.bincount(places, 1 + shimmer * random.standard_normal(len(times)), 4 * len(turns))
    return signal.resample_poly(fine - fine.mean(), 1, 4)


def _resonated(samples, centres_hz, widths_hz):
    for centre_hz, width_hz in zip(centres_hz, widths_hz, strict=True):
        pole = np.exp((2j * centre_hz - width_hz) * np.pi / RATE_HZ)
        samples = signal.lfilter([abs(1 - pole) ** 2], [1, -2 * pole.real, abs(pole) ** 2], samples)
    return samples

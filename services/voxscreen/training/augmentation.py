"""A clinic's recording as it would have reached us from a patient's home."""

import io
from collections.abc import Callable
from functools import partial

import av
import numpy as np

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.audio.resampling import resample

Degraded = tuple[Samples, int]
"""Samples and their rate in Hz."""
Degradation = Callable[[Samples, int, np.random.Generator], Degraded]

_TELEPHONE_RATE_HZ = 8000


def _codec(form: str, rates_hz: tuple[int, ...], bit_rates: tuple[int, ...]) -> Degradation:
    def through_codec(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
        coded_rate_hz, bit_rate = int(random.choice(rates_hz)), int(random.choice(bit_rates))
        data = encode(
            _half_scale(resample(samples, rate_hz, coded_rate_hz)), coded_rate_hz, form, bit_rate=bit_rate
        )
        sound = decode(data)
        return sound.sides[0], sound.rate_hz

    return through_codec


def _narrow_band(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    return resample(samples, rate_hz, _TELEPHONE_RATE_HZ), _TELEPHONE_RATE_HZ


def _telephone(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """Through G.723.1, which stands in for AMR: both are ACELP coders, and PyAV can encode only this one."""
    # AMR's encoder and decoder each cut the lowest frequencies, which turns the first harmonics' phases.
    narrow = resample(samples, rate_hz, _TELEPHONE_RATE_HZ)
    filtered = _high_pass(_high_pass(narrow, _TELEPHONE_RATE_HZ, 2, 80), _TELEPHONE_RATE_HZ, 2, 60)
    pcm = (_half_scale(filtered) * 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = _TELEPHONE_RATE_HZ, 0
    file = io.BytesIO()
    with av.open(file, "w", format="g723_1") as output:
        stream = output.add_stream("g723_1", rate=_TELEPHONE_RATE_HZ, layout="mono", bit_rate=6300)
        assert isinstance(stream, av.AudioStream)
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    with av.open(io.BytesIO(file.getvalue()), "r", format="g723_1") as coded:
        decoded = np.concatenate([part.to_ndarray()[0] for part in coded.decode(audio=0)])
    return (decoded / 32768).astype(np.float32), _TELEPHONE_RATE_HZ


def _room(
    direct_db: tuple[float, float], samples: Samples, rate_hz: int, random: np.random.Generator
) -> Degraded:
    """A living room with steady noise. `direct_db` is the range of the direct sound over the reverberant."""
    reverberation_s = random.uniform(0.2, 0.6)
    direct_over_reverberant_db = random.uniform(*direct_db)
    signal_over_noise_db = random.uniform(20, 40)
    dry = resample(samples, rate_hz, RATE_HZ)
    length = round(reverberation_s * RATE_HZ)
    response = random.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response[: random.integers(16, 160)] = 0
    response *= 10 ** (-direct_over_reverberant_db / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(dry) + length).bit_length()
    wet = np.fft.irfft(np.fft.rfft(dry - dry.mean(), size) * np.fft.rfft(response, size))[: len(dry)]
    # From white, like a microphone's own hiss, to darker than pink, like traffic and fans.
    colour = np.maximum(np.fft.rfftfreq(size, 1 / RATE_HZ), 50) ** -random.uniform(0, 0.8)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) * colour)[: len(dry)]
    heard = wet + noise * wet.std() / noise.std() * 10 ** (-signal_over_noise_db / 20)
    return heard.astype(np.float32), RATE_HZ


def _microphone(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """Phones and headsets cut the bass by different amounts, which reshapes the glottal pulse."""
    order, corner_hz = int(random.integers(1, 3)), random.uniform(40, 150)
    return _high_pass(resample(samples, rate_hz, RATE_HZ), RATE_HZ, order, corner_hz), RATE_HZ


def _high_pass(samples: Samples, rate_hz: int, order: int, corner_hz: float) -> Samples:
    """A Butterworth filter of order 1 or 2."""
    size = 1 << (len(samples) + rate_hz // 10).bit_length()
    s = 1j * np.fft.rfftfreq(size, 1 / rate_hz) / corner_hz
    response = s / (s + 1) if order == 1 else s**2 / (s**2 + np.sqrt(2) * s + 1)
    filtered = np.fft.irfft(np.fft.rfft(samples - samples.mean(), size) * response)
    return filtered[: len(samples)].astype(np.float32)


def _half_scale(samples: Samples) -> Samples:
    centred = samples - samples.mean()
    return np.asarray(centred * np.float32(0.5 / (np.abs(centred).max() + 1e-12)))


DEGRADATIONS: dict[str, Degradation] = {
    "aac": _codec("m4a", (44_100, 48_000), (48_000, 64_000, 96_000)),
    "opus": _codec("ogg", (48_000,), (24_000, 32_000, 48_000)),
    "mp3": _codec("mp3", (44_100,), (48_000, 64_000, 96_000)),
    "narrowband": _narrow_band,
    "telephone": _telephone,
    "microphone": _microphone,
    "room_near": partial(_room, (6, 16)),
    "room_far": partial(_room, (-2, 6)),
}

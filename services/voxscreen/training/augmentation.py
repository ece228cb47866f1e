"""A clinic's recording as it would have reached us from a patient's home."""

import io
from collections.abc import Callable
from functools import partial

import av
import numpy as np

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.framing import RATE_HZ, Samples, Values
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.training import suppression

Degraded = tuple[Samples, int]
"""Samples and their rate in Hz."""
Degradation = Callable[[Samples, int, np.random.Generator], Degraded]

_TELEPHONE_RATE_HZ = 8000
_PAUSE_AFTER_S = 0.3


def _codec(form: str, rates_hz: tuple[int, ...], bit_rates: tuple[int, ...], **options: str) -> Degradation:
    def through_codec(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
        coded_rate_hz, bit_rate = int(random.choice(rates_hz)), int(random.choice(bit_rates))
        scaled = _half_scale(resample(samples, rate_hz, coded_rate_hz))
        sound = decode(encode(scaled, coded_rate_hz, form, bit_rate=bit_rate, **options))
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


def _hum(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """The mains, a little off and with harmonics, or a motor. Half have no pause to hear it in."""
    heard, level = _at_home(samples, rate_hz, RATE_HZ, random, pauses=random.random() < 0.5)
    base_hz = random.choice((50, 60, random.uniform(40, 160))) + random.uniform(-0.3, 0.3)
    multiples = np.arange(1, random.integers(2, 10))
    strengths = random.uniform(0.2, 1, len(multiples)) * multiples ** -random.uniform(0, 1.5)
    turns = base_hz * np.arange(len(heard)) / RATE_HZ
    hum = strengths @ np.sin(2 * np.pi * (np.outer(multiples, turns) + random.random((len(multiples), 1))))
    return _mixed(heard, hum, level, random.uniform(22, 40)), RATE_HZ


def _rumble(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """Traffic, ventilation or a hand on the phone: noise that falls away above 40 to 150 Hz."""
    heard, level = _at_home(samples, rate_hz, RATE_HZ, random, pauses=random.random() < 0.5)
    size = 1 << len(heard).bit_length()
    hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    colour = (hz > 15) / np.hypot(1, (hz / random.uniform(40, 150)) ** random.integers(2, 5))
    rumble = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) * colour)[: len(heard)]
    return _mixed(heard, rumble, level, random.uniform(22, 38)), RATE_HZ


def _gaps(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """A busy phone loses a few blocks of 3 to 60 ms, and either writes zeros for them or leaves them out."""
    lost = np.zeros(len(samples), bool)
    for place in random.uniform(0.15, 0.85, random.integers(1, 4)):
        lost[int(place * len(samples)) :][: round(0.003 * 20 ** random.random() * rate_hz)] = True
    return (samples[~lost] if random.random() < 0.5 else np.where(lost, np.float32(0), samples)), rate_hz


def _part(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """A shorter try by the same voice."""
    length = min(max(round(random.uniform(0.4, 0.7) * len(samples)), rate_hz // 2), len(samples))
    return samples[random.integers(len(samples) - length + 1) :][:length], rate_hz


def _webrtc(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    """It takes a held vowel for noise after a second or two, so a short one is often the end of a longer."""
    gain_control, high_pass = (random.random(2) < 0.8).tolist()
    earlier = max(round(random.uniform(0.5, 4.5) * rate_hz) - len(samples), 0)
    captured = _captured(np.pad(samples, (earlier, 0), mode="reflect"), rate_hz, random)
    pcm = suppression.webrtc(captured, gain_control=gain_control, high_pass=high_pass)
    if earlier:
        pcm = pcm[-round((len(samples) / rate_hz + _PAUSE_AFTER_S) * suppression.RATE_HZ) :]
    return (pcm / 32768).astype(np.float32), suppression.RATE_HZ


def _rnnoise(samples: Samples, rate_hz: int, random: np.random.Generator) -> Degraded:
    pcm = suppression.rnnoise(_captured(samples, rate_hz, random))
    return (pcm / 32768).astype(np.float32), suppression.RATE_HZ


def _captured(samples: Samples, rate_hz: int, random: np.random.Generator) -> suppression.Pcm:
    """As a phone's microphone hands it on. A suppressor learns the room's noise from the pause before."""
    heard, _ = _at_home(samples, rate_hz, suppression.RATE_HZ, random, pauses=True)
    return (heard * random.uniform(0.2, 1) * 32767).astype(np.int16)


def _at_home(
    samples: Samples, rate_hz: int, to_hz: int, random: np.random.Generator, *, pauses: bool
) -> tuple[Samples, float]:
    """The vowel, with a quiet room's pause on either side if asked, and the vowel's RMS."""
    vowel = _half_scale(resample(samples, rate_hz, to_hz))
    level = float(vowel.std())
    if not pauses:
        return vowel, level
    # The corpora's vowels are cut at full voice, which no suppressor would meet.
    from_edge = np.minimum(np.arange(len(vowel)), np.arange(len(vowel))[::-1])
    faded = vowel * np.minimum(from_edge / (0.02 * to_hz), 1)
    heard = np.pad(faded, (round(random.uniform(0.5, 1) * to_hz), round(_PAUSE_AFTER_S * to_hz)))
    return _mixed(heard, random.standard_normal(len(heard)), level, random.uniform(42, 58)), level


def _mixed(heard: Values, other: Values, level: float, under_db: float) -> Samples:
    return np.asarray(heard + other * (level / other.std() * 10 ** (-under_db / 20)), np.float32)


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
    "voice_note": _codec("ogg", (16_000, 48_000), (16_000, 20_000, 24_000), application="voip"),
    "narrowband": _narrow_band,
    "telephone": _telephone,
    "microphone": _microphone,
    "room_near": partial(_room, (6, 16)),
    "room_far": partial(_room, (-2, 6)),
    "hum": _hum,
    "rumble": _rumble,
    "gaps": _gaps,
    "part": _part,
    "webrtc": _webrtc,
    "rnnoise": _rnnoise,
}

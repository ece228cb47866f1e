"""Samples to a file's bytes, for playback, the demo, augmentation and tests."""

import io
import struct
import wave
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import Values


class Form(NamedTuple):
    container: str
    codec: str
    bit_rate: int | None = None


# AMR is decoded but is missing here, because PyAV ships no encoder for it.
FORMS = {
    "wav": Form("wav", "pcm_s16le"),
    "wav-8": Form("wav", "pcm_u8"),
    "wav-24": Form("wav", "pcm_s24le"),
    "wav-32": Form("wav", "pcm_s32le"),
    "wav-float": Form("wav", "pcm_f32le"),
    "wav-double": Form("wav", "pcm_f64le"),
    "wav-mulaw": Form("wav", "pcm_mulaw"),
    "wav-alaw": Form("wav", "pcm_alaw"),
    "wav-adpcm": Form("wav", "adpcm_ima_wav"),
    "w64": Form("w64", "pcm_s16le"),
    "flac": Form("flac", "flac"),
    "aiff": Form("aiff", "pcm_s16be"),
    "caf": Form("caf", "pcm_s16le"),
    "alac": Form("ipod", "alac"),
    "m4a": Form("ipod", "aac", 64_000),
    "aac": Form("adts", "aac", 64_000),
    "3gp": Form("3gp", "aac", 32_000),
    "mp3": Form("mp3", "libmp3lame", 64_000),
    "ogg": Form("ogg", "libopus", 48_000),
    "webm": Form("webm", "libopus", 48_000),
    "nsp": Form("nsp", "pcm_s16le"),
}


def wav_bytes(samples: Values, rate_hz: int) -> bytes:
    """A 16-bit WAV of (samples,) or (channels, samples), whose full scale is ±1."""
    sides = _pcm(samples)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((len(sides), 2, rate_hz, 0, "NONE", ""))
        writer.writeframes(sides.T.tobytes())
    return file.getvalue()


def encode(samples: Values, rate_hz: int, form: str, *, bit_rate: int | None = None, **options: str) -> bytes:
    """(samples,) or (2, samples) in one of FORMS, at the nearest higher rate that its codec takes.

    `options` are FFmpeg's for the codec, such as `application="voip"` for Opus.
    """
    if form == "nsp":
        return _nsp(_pcm(samples), rate_hz)
    container, codec, usual_bit_rate = FORMS[form]
    sides = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    layout = ("mono", "stereo")[len(sides) - 1]
    rates = av.Codec(codec, "w").audio_rates or [rate_hz]
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        coded_rate_hz = min((rate for rate in rates if rate >= rate_hz), default=max(rates))
        stream = output.add_stream(codec, rate=coded_rate_hz, options=options, layout=layout)
        assert isinstance(stream, av.AudioStream)
        if chosen := bit_rate or usual_bit_rate:
            stream.bit_rate = chosen
        frame = av.AudioFrame.from_ndarray(sides, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


def _pcm(samples: Values) -> NDArray[np.int16]:
    return np.clip(np.rint(np.atleast_2d(samples) * 32768), -32768, 32767).astype("<i2")


def _nsp(sides: NDArray[np.int16], rate_hz: int) -> bytes:
    """KayPENTAX's format, which FFmpeg reads and does not write."""
    header = b"Jan 01 00:00:00 2000" + struct.pack("<IIhh", rate_hz, sides.shape[1], 32767, -1)
    chunks = ((b"HEDR", header), (b"SDA_" if len(sides) == 1 else b"SDAB", sides.T.tobytes()))
    body = b"".join(name + struct.pack("<I", len(content)) + content for name, content in chunks)
    return b"FORMDS16" + struct.pack("<I", len(body)) + body

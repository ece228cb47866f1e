import io
import struct
import tracemalloc
import wave
from functools import cache

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxscreen.acoustics.audio import decoding
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import FORMS, encode, wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract_upload
from voxscreen.acoustics.inspection import inspect_audio
from voxscreen.errors import AudioOverLimit, UnreadableAudio
from voxscreen.results.measures import MAX_BYTES

RATE_HZ = 16_000
VOICE = synthesise(duration_s=0.5, rate_hz=RATE_HZ).voice
WAV = wav_bytes(VOICE, RATE_HZ)
LOSSLESS = ("wav", "wav-24", "wav-32", "wav-float", "wav-double", "w64", "flac", "aiff", "caf", "alac", "nsp")


@cache
def encoded(form):
    return encode(VOICE, RATE_HZ, form)


def patched(data, at, value):
    return data[:at] + value + data[at + len(value) :]


@pytest.mark.parametrize("form", LOSSLESS)
def test_a_lossless_form_gives_back_both_sides(form):
    sides = np.stack((VOICE, VOICE[::-1] / 2))
    sound = decode(encode(sides, RATE_HZ, form))
    assert sound.rate_hz == RATE_HZ
    np.testing.assert_allclose(sound.sides, sides, atol=2**-15)


@pytest.mark.parametrize("form", sorted(set(FORMS) - set(LOSSLESS)))
def test_a_lossy_form_gives_back_the_vowel(form):
    assert np.std(decode(encoded(form)).sides) == pytest.approx(VOICE.std(), rel=0.2)
    assert extract_upload(encoded(form), None)["voice"].measures.f0_hz == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize(
    "form", ["wav", "flac", "aiff", "caf", "m4a", "3gp", "aac", "mp3", "ogg", "webm", "nsp"]
)
def test_the_kind_of_file_is_told_from_its_content(form):
    assert inspect_audio(encoded(form)).extension == form


@pytest.mark.parametrize(("magic", "frame", "rate_hz"), [(b"#!AMR\n", 31, 8000), (b"#!AMR-WB\n", 58, 16_000)])
def test_amr_is_read(magic, frame, rate_hz):
    info = inspect_audio(magic + (b"\x3c" + bytes(range(frame))) * 50)
    assert (info.extension, info.sample_rate_hz, info.duration_s) == ("amr", rate_hz, 1)


@pytest.mark.parametrize("rate_hz", [8000, 11_025, 44_100, 96_000, 192_000])
def test_every_rate_keeps_its_length_and_pitch(rate_hz):
    data = wav_bytes(synthesise(duration_s=0.5, rate_hz=rate_hz).voice, rate_hz)
    info = inspect_audio(data)
    assert (info.sample_rate_hz, info.duration_s) == (rate_hz, pytest.approx(0.5, abs=1e-3))
    assert extract_upload(data, None)["voice"].measures.f0_hz == pytest.approx(200, rel=0.01)


def big_endian_wav():
    header = struct.unpack("<4sI4s4sIHHIIHH4sI", WAV[:44])
    samples = np.frombuffer(WAV[44:], "<i2").astype(">i2")
    return struct.pack(">4sI4s4sIHHIIHH4sI", b"RIFX", *header[1:]) + samples.tobytes()


def streamed_aiff():
    data = encoded("aiff")
    return patched(patched(data, 4, bytes(4)), data.index(b"SSND") + 4, bytes(4))


@pytest.mark.parametrize(
    "data",
    [
        patched(patched(WAV, 4, bytes(4)), 40, bytes(4)),
        patched(patched(WAV, 4, b"\xff" * 4), 40, b"\xff" * 4),
        WAV[:36] + b"FLLR" + struct.pack("<I", 4044) + bytes(4044) + WAV[36:],
        WAV + b"LIST\x0c\0\0\0INFOINAM\0\0\0\0",
        big_endian_wav(),
        streamed_aiff(),
    ],
    ids=["sizes zero", "sizes unknown", "filler", "trailing tags", "big-endian", "streamed AIFF"],
)
def test_header_oddities_change_no_sample(data):
    np.testing.assert_allclose(decode(data).sides, decode(WAV).sides, atol=2**-15)


@pytest.mark.parametrize("form", ["wav", "flac", "mp3", "webm"])
def test_a_recorder_that_was_stopped_keeps_what_it_wrote(form):
    data = encode(np.tile(VOICE, 6), RATE_HZ, form)
    assert 1.2 < inspect_audio(data[: len(data) * 2 // 3 | 1]).duration_s < 2.3


def many_channels(count):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((count, 2, RATE_HZ, 0, "NONE", ""))
        writer.writeframes(bytes(2000 * count))
    return file.getvalue()


def silent_film():
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as output:
        stream = output.add_stream("mpeg4", rate=10, width=16, height=16)
        output.mux(stream.encode(av.VideoFrame(16, 16, "yuv420p")) + stream.encode(None))
    return file.getvalue()


REFUSED = {
    "empty": (b"", "empty"),
    "web page": (b"<html><body>502 Bad Gateway</body></html>", "text"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(200), "not audio"),
    "AVI": (b"RIFF\xe0\0\0\0AVI LIST" + bytes(216), "not audio in a supported format"),
    "WebP": (b"RIFF\xe0\0\0\0WEBPVP8 " + bytes(216), "not audio in a supported format"),
    "WAV header cut": (WAV[:30], "cut off"),
    "header only": (WAV[:44], "no samples"),
    "cut off": (encoded("m4a")[:2000], "cut off"),
    "no audio": (silent_film(), "no audio track"),
    "NaN": (encode(np.append(VOICE, np.nan), RATE_HZ, "wav-float"), "not a number"),
    "infinity": (encode(np.append(VOICE, np.inf), 96_000, "wav-double"), "infinite"),
    "slow": (wav_bytes(VOICE, 100), "100 Hz"),
    "fast": (wav_bytes(VOICE, 384_000), "384000 Hz"),
    "channels": (many_channels(40), "40 channels"),
}


@pytest.mark.parametrize(("data", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        inspect_audio(data)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    (tmp_path / "other.wav").write_bytes(WAV)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UnreadableAudio, match="playlist"):
        decode(b"ffconcat version 1.0\nfile other.wav\n")


def test_a_preallocated_file_is_not_read_to_its_end(monkeypatch):
    seeks = []
    seek = decoding._Upload.seek
    monkeypatch.setattr(decoding._Upload, "seek", lambda *args: seeks.append(1) or seek(*args))
    np.testing.assert_array_equal(decode(WAV.ljust(MAX_BYTES, b"\0")).sides, decode(WAV).sides)
    assert len(seeks) < 50_000


def test_the_limits_are_exact():
    assert inspect_audio(wav_bytes(np.zeros(120 * 8000), 8000)).duration_s == 120
    with pytest.raises(AudioOverLimit, match="120 s"):
        decode(wav_bytes(np.zeros(120 * 8000 + 1), 8000))
    with pytest.raises(AudioOverLimit, match="50 MB"):
        decode(WAV + bytes(MAX_BYTES))


def test_a_tiny_file_that_expands_to_hours_is_refused_in_little_memory():
    data = b"#!AMR\n" + (b"\x04" + bytes(12)) * 50 * 3600 * 2
    tracemalloc.start()
    try:
        with pytest.raises(AudioOverLimit):
            decode(data)
        # The two hours would take 230 MB.
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("error")
@settings(max_examples=400)
@given(
    form=st.sampled_from(sorted(FORMS)),
    edits=st.lists(
        st.tuples(st.integers(-900, 120) | st.integers(0, 3000), st.binary(min_size=1, max_size=4))
    ),
    length=st.none() | st.integers(0, 6000),
)
def test_a_damaged_file_is_refused_at_the_door_or_not_at_all(form, edits, length):
    data = encoded(form)
    for at, value in edits:
        data = patched(data, at % len(data), value)
    data = data[:length]
    try:
        info = inspect_audio(data)
    except UnreadableAudio:
        with pytest.raises(UnreadableAudio):
            extract_upload(data, None)
    else:
        assert len(extract_upload(data, None)) == 1 + info.holds_both

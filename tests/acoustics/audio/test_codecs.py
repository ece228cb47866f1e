"""Every accepted codec beside a decoder that shares no code with FFmpeg's."""

import io
import os
import shutil
import struct
import subprocess

import av
import numpy as np
import pytest
import soundfile

from voxscreen.acoustics.audio.decoding import CODECS, decode
from voxscreen.acoustics.audio.encoding import FORMS, Form, encode
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.errors import UnreadableAudio

RATE_HZ = 48_000
VOICE = synthesise(duration_s=0.5, rate_hz=RATE_HZ).voice
WIDTHS = {"s16": "PCM_16", "s24": "PCM_24", "s32": "PCM_32", "f32": "FLOAT", "f64": "DOUBLE"}
BY_LIBSNDFILE = {
    **{f"pcm_{kind}le": ("WAV", subtype) for kind, subtype in WIDTHS.items()},
    **{f"pcm_{kind}be": ("AIFF", subtype) for kind, subtype in WIDTHS.items()},
    "pcm_u8": ("WAV", "PCM_U8"),
    "pcm_s8": ("AIFF", "PCM_S8"),
    "pcm_mulaw": ("WAV", "ULAW"),
    "pcm_alaw": ("WAV", "ALAW"),
    "adpcm_ima_wav": ("WAV", "IMA_ADPCM"),
    "adpcm_ima_qt": ("AIFF", "IMA_ADPCM"),
    "adpcm_ms": ("WAV", "MS_ADPCM"),
    "gsm": ("AIFF", "GSM610"),
    "gsm_ms": ("WAV", "GSM610"),
    "flac": ("FLAC", "PCM_24"),
    "alac": ("CAF", "ALAC_16"),
    "mp3": ("MP3", "MPEG_LAYER_III"),
    "opus": ("OGG", "OPUS"),
    "vorbis": ("OGG", "VORBIS"),
}
BY_PROGRAM = ("aac", "amr_nb", "amr_wb")


def written(container, subtype, endian="FILE", rate_hz=RATE_HZ):
    file = io.BytesIO()
    soundfile.write(file, VOICE, rate_hz, subtype, endian, container)
    return file.getvalue()


def codec_of(data):
    with av.open(io.BytesIO(data)) as container:
        return container.streams.audio[0].codec_context.codec.canonical_name


def agreement_db(ours, theirs):
    """Decoders differ in how much of a codec's delay they drop, so the two are lined up first."""
    size = 1 << (len(ours) + len(theirs)).bit_length()
    lag = np.fft.irfft(np.fft.rfft(ours, size) * np.fft.rfft(theirs, size).conj()).argmax()
    ours, theirs = (ours[lag:], theirs) if lag < size // 2 else (ours, theirs[size - lag :])
    count = min(len(ours), len(theirs))
    assert count > 0.8 * max(len(ours), len(theirs))
    return 20 * np.log10(theirs[:count].std() / (np.std(ours[:count] - theirs[:count]) + 1e-12))


def run(program, *arguments):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs `{program}` on PATH")
    subprocess.run([program, *arguments], check=True, capture_output=True)


def test_every_accepted_codec_is_compared():
    assert {*BY_LIBSNDFILE, *BY_PROGRAM} == CODECS


@pytest.mark.parametrize("codec", BY_LIBSNDFILE)
def test_libsndfile_agrees(codec):
    data = written(*BY_LIBSNDFILE[codec])
    assert codec_of(data) == codec
    # The standards of the ADPCMs leave their rounding open.
    least_db = 35 if codec.startswith("adpcm") else 60
    assert agreement_db(decode(data).sides[0], soundfile.read(io.BytesIO(data))[0]) > least_db


def test_faad_agrees_on_aac(tmp_path):
    # The noise that stands in for a band is each decoder's own.
    data = encode(VOICE, RATE_HZ, "aac", aac_pns="0")
    (tmp_path / "in.aac").write_bytes(data)
    run("faad", "-o", tmp_path / "out.wav", tmp_path / "in.aac")
    theirs = soundfile.read(tmp_path / "out.wav", always_2d=True)[0][:, 0]
    assert agreement_db(decode(data).sides[0], theirs) > 60


@pytest.mark.parametrize("kind", ["amr-nb", "amr-wb"])
def test_opencore_agrees_on_amr(tmp_path, kind):
    coded = tmp_path / f"in.{kind}"
    if kind == "amr-nb":
        (tmp_path / "in.wav").write_bytes(written("WAV", "PCM_16"))
        run("sox", tmp_path / "in.wav", "-C", "7", coded)
    else:
        # Debian has no encoder for it, but any bits are a valid frame.
        coded.write_bytes(b"#!AMR-WB\n" + (b"\x3c" + bytes(range(4, 62))) * 50)
    run("sox", coded, tmp_path / "out.wav")
    # One decodes in floating point and the other in fixed, and a predictive codec carries the difference on.
    assert agreement_db(decode(coded.read_bytes()).sides[0], soundfile.read(tmp_path / "out.wav")[0]) > 20


@pytest.mark.parametrize("subtype", ["PCM_U8", *WIDTHS.values(), "ULAW", "ALAW"])
def test_a_big_endian_wav_gives_the_same_samples(subtype):
    big, little = (decode(written("WAV", subtype, endian)).sides for endian in ("BIG", "LITTLE"))
    np.testing.assert_array_equal(big, little)


@pytest.mark.parametrize("guid_opening", [">H2x", ">I"])
@pytest.mark.parametrize("subtype", ["PCM_24", "PCM_32", "FLOAT"])
def test_so_does_one_with_an_extensible_header(subtype, guid_opening):
    plain = written("WAV", subtype, "BIG")
    tag, common, bits = struct.unpack_from(">H12sH", plain, 20)
    form = struct.pack(">H12sHHHI", 0xFFFE, common, bits, 22, bits, 4) + struct.pack(guid_opening, tag)
    form += bytes.fromhex("0000 1000 8000 00aa 0038 9b71")
    data = plain[:16] + len(form).to_bytes(4) + form + plain[36:]
    np.testing.assert_array_equal(decode(data).sides, decode(plain).sides)


@pytest.mark.parametrize(
    ("subtype", "endian"), [("G721_32", "LITTLE"), ("NMS_ADPCM_32", "LITTLE"), ("IMA_ADPCM", "BIG")]
)
def test_what_ffmpeg_would_decode_wrongly_is_refused(subtype, endian):
    with pytest.raises(UnreadableAudio, match="codec is not supported"):
        decode(written("WAV", subtype, endian, rate_hz=8000))


@pytest.mark.parametrize("form", [Form("wav", "adpcm_yamaha"), Form("mp4", "ac3"), Form("matroska", "mp2")])
def test_a_codec_that_is_not_compared_is_refused(monkeypatch, form):
    monkeypatch.setitem(FORMS, "other", form)
    with pytest.raises(UnreadableAudio, match="codec is not supported"):
        decode(encode(VOICE, RATE_HZ, "other"))

"""A file's bytes to samples. The format is told from the content, and every limit holds while decoding."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
import soxr
from av.container import InputContainer

from voxscreen.acoustics.audio.framing import Samples
from voxscreen.acoustics.audio.opus import OpusPackets
from voxscreen.errors import AudioOverLimit, UnreadableAudio
from voxscreen.results.measures import MAX_BYTES, MAX_DURATION_S

MIN_RATE_HZ = 8_000
MAX_RATE_HZ = 192_000
MAX_SIDES = 8

# Media type and extension, by the name of FFmpeg's reader.
_CONTAINERS = {
    "wav": ("audio/wav", "wav"),
    "w64": ("audio/x-w64", "w64"),
    "flac": ("audio/flac", "flac"),
    "aiff": ("audio/aiff", "aiff"),
    "caf": ("audio/x-caf", "caf"),
    "mov": ("audio/mp4", "m4a"),
    "aac": ("audio/aac", "aac"),
    "mp3": ("audio/mpeg", "mp3"),
    "ogg": ("audio/ogg", "ogg"),
    "matroska": ("audio/webm", "webm"),
    "amr": ("audio/amr", "amr"),
    "nsp": ("audio/x-nsp", "nsp"),
}
# FFmpeg decodes some codecs wrongly with no error, such as G.721. So these are the only ones accepted, and
# a test holds each against another decoder.
CODECS = frozenset(
    (
        *("pcm_u8", "pcm_s8", "pcm_mulaw", "pcm_alaw"),
        *(f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32", "f64") for order in ("le", "be")),
        *("adpcm_ima_wav", "adpcm_ima_qt", "adpcm_ms", "gsm", "gsm_ms"),
        *("flac", "alac", "aac", "mp3", "opus", "vorbis", "amr_nb", "amr_wb"),
    )
)
# In a WAV, AMR's number is also that of an ADPCM, which would be decoded as noise.
_NOT_IN_WAV = ("amr_nb", "amr_wb")
_EXTENSIBLE = b"\xff\xfe"
_OPTIONS = {
    # Without both lists an uploaded playlist makes FFmpeg open other files and addresses.
    "format_whitelist": ",".join(_CONTAINERS),
    "protocol_whitelist": "none",
    # The default reads seconds of audio only to describe the stream, which the first frame does anyway.
    "probesize": "32",
    # While it describes the streams FFmpeg would otherwise decode a video or a cover picture of any size.
    "codec_whitelist": "none",
}
_FORMATS = "WAV, FLAC, AIFF, CAF, m4a, MP3, Ogg, WebM, 3gp, AMR or NSP"
# Faster recordings are brought down to this as they are decoded, which bounds the memory they take.
_KEPT_RATE_HZ = 50_000
# A codec pads the last frame, which must not push a recording of exactly the limit over it.
_CODEC_PADDING_S = 0.3
# Far more packets than any codec needs for the longest recording. Empty ones would cost time for ever.
_MAX_PACKETS = 100_000
_MAX_HEADER_SEEKS = 5000
_BLOCK_VALUES = 1 << 18
# Float files may be scaled like 32-bit integers, but nothing real goes beyond that.
_LARGEST_SAMPLE = 1e12


@dataclass(frozen=True)
class Sound:
    """`sides` is (channels of the file, samples) at `rate_hz`, which is `source_rate_hz` up to 50 kHz."""

    sides: Samples
    rate_hz: int
    source_rate_hz: int
    media_type: str
    extension: str
    is_voice_note: bool = False
    """Opus in its speech mode or at a low bit rate, as messengers record."""

    @property
    def duration_s(self) -> float:
        return float(self.sides.shape[1] / self.rate_hz)


def decode(data: bytes) -> Sound:
    """Raises UnreadableAudio, or its subclass AudioOverLimit, with the cause and the remedy."""
    if not data:
        raise UnreadableAudio("The file is empty. Record again, or send the file again.")
    if len(data) > MAX_BYTES:
        raise AudioOverLimit(f"The file is larger than {MAX_BYTES >> 20} MB. Send a shorter recording.")
    upload = _Upload(_with_plain_rifx_format(_with_aiff_sizes(data)))
    try:
        container = av.open(upload, "r", container_options=_OPTIONS, metadata_errors="ignore")
    except (av.FFmpegError, ValueError) as error:
        raise UnreadableAudio(_why_unopened(data)) from error
    upload.seeks_left = math.inf
    opus = OpusPackets()
    with container:
        decoded = _frames(container, opus, big_endian=data.startswith(b"RIFX"))
        sides, rate_hz, source_rate_hz = _gather(decoded)
        kind = _CONTAINERS[container.format.name.partition(",")[0]]
    if data[4:10] == b"ftyp3g":
        kind = ("audio/3gpp", "3gp")
    return Sound(sides, rate_hz, source_rate_hz, *kind, is_voice_note=opus.are_a_voice_note)


def check_samples(samples: Samples) -> None:
    if not samples.size:
        raise UnreadableAudio("The recording has no samples. Record again.")
    if not -_LARGEST_SAMPLE < samples.min() <= samples.max() < _LARGEST_SAMPLE:
        raise UnreadableAudio(
            "The recording is damaged: some samples are infinite or not a number. Record or export it again."
        )


def check_rate(rate_hz: int) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise UnreadableAudio(
            f"The sample rate is {rate_hz} Hz. Record at between {MIN_RATE_HZ} and {MAX_RATE_HZ} Hz."
        )


class _Upload(io.BytesIO):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.read_up_to = 0
        # An MP4 written as it was recorded really does have thousands of parts.
        self.seeks_left = math.inf if data[4:8] == b"ftyp" else _MAX_HEADER_SEEKS

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.read_up_to = self.tell()
        return data

    def seek(self, offset: int, whence: int = 0, /) -> int:
        self.seeks_left -= 1
        if self.seeks_left == 0:
            # FFmpeg is walking a preallocated file's zeros as millions of empty chunks. End the file there.
            self.truncate(self.read_up_to)
        # A damaged header can point anywhere. FFmpeg expects -1 for that, not an exception.
        try:
            return super().seek(offset, whence)
        except (ValueError, OverflowError):
            return -1


def _with_aiff_sizes(data: bytes) -> bytes:
    """A stopped or streaming recorder leaves its sizes at 0. FFmpeg forgives that only in a WAV."""
    if data[:4] != b"FORM" or data[8:11] != b"AIF":
        return data
    size_at = data.find(b"SSND\0\0\0\0", 0, 1 << 16) + 4
    if size_at < 4:
        return data
    whole, rest = (len(data) - 8).to_bytes(4), (len(data) - size_at - 4).to_bytes(4)
    return b"".join((b"FORM", whole, data[8:size_at], rest, data[size_at + 4 :]))


def _with_plain_rifx_format(data: bytes) -> bytes:
    """FFmpeg reads only the first 16 bytes of a big-endian WAV's format, and refuses one that has more."""
    at = data.find(b"fmt ", 0, 1 << 16) + 8 if data.startswith(b"RIFX") else 0
    size = int.from_bytes(data[at - 4 : at]) if at >= 8 else 0
    if size <= 16:
        return data
    form = data[at : at + size]
    # Writers disagree on whether the codec's number opens its GUID as two bytes or as four.
    tag = max(form[24:26], form[26:28]) if form.startswith(_EXTENSIBLE) else form[:2]
    return b"".join((data[: at - 4], (16).to_bytes(4), tag, form[2:16], data[at + size :]))


def _why_unopened(data: bytes) -> str:
    # RIFF and FORM also wrap films and pictures.
    wrapped = data.startswith((b"RIFF", b"RIFX", b"RF64", b"FORM"))
    if (
        data[4:8] == b"ftyp"
        or data.startswith((b"FORMDS16", b"fLaC", b"OggS", b"caff", b"ID3", b"#!AMR", b"\x1aE\xdf\xa3"))
        or (wrapped and (len(data) < 12 or data[8:12] in (b"WAVE", b"AIFF", b"AIFC")))
    ):
        return "The file is cut off or damaged, so its audio cannot be read. Send it again, or record again."
    if data[:256].isascii() and b"\0" not in data[:256]:
        return f"The file is text, such as a web page or a playlist, not audio. Send {_FORMATS}."
    return f"The file is not audio in a supported format. Send {_FORMATS}."


def _frames(container: InputContainer, opus: OpusPackets, *, big_endian: bool) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise UnreadableAudio("The file has no audio track. Send a sound recording.")
    stream = container.streams.audio[0]
    codec = stream.codec_context
    name = codec.codec.canonical_name if codec else ""
    if (
        name not in CODECS
        or (name in _NOT_IN_WAV and container.format.name in ("wav", "w64"))
        or (big_endian and not name.startswith("pcm"))
    ):
        raise UnreadableAudio(
            "The file's audio codec is not supported. Save it as plain (PCM) WAV, FLAC, m4a (AAC) or MP3."
        )
    if big_endian and codec.name.startswith("pcm") and codec.name.endswith("le"):
        # FFmpeg reads a big-endian WAV's header and then takes its samples for little-endian.
        swapped = av.CodecContext.create(codec.name[:-2] + "be", "r")
        assert isinstance(swapped, av.AudioCodecContext)
        swapped.sample_rate, swapped.layout = codec.sample_rate, codec.layout
        codec = swapped
    codec.thread_count = 1
    limit_s = MAX_DURATION_S + (0 if codec.name.startswith(("pcm", "flac", "alac")) else _CODEC_PADDING_S)
    samples = 0
    broken = False
    try:
        for count, packet in enumerate(container.demux(stream)):
            if count > _MAX_PACKETS:
                raise UnreadableAudio("The file is damaged: it is split into too many pieces. Record again.")
            try:
                decoded = codec.decode(packet)
            except av.FFmpegError:
                # A stopped recorder leaves half a packet at the end, and a tag can look like one.
                broken = samples > 0
                continue
            if broken and packet.size and decoded:
                raise UnreadableAudio(
                    "The file is damaged part of the way through. Send it again, or record again."
                )
            if name == "opus" and packet.size:
                opus.add(bytes(packet), sum(frame.samples / frame.sample_rate for frame in decoded))
            for frame in decoded:
                samples += frame.samples
                check_rate(frame.sample_rate)
                if samples > limit_s * frame.sample_rate:
                    raise AudioOverLimit(
                        f"The recording is longer than {MAX_DURATION_S} s. A few seconds of 'ah' are enough."
                    )
                yield frame
    except (av.FFmpegError, IndexError) as error:
        if not samples:
            raise UnreadableAudio(
                "The file is cut off or damaged. Send it again, or record again."
            ) from error


def _gather(decoded: Iterator[av.AudioFrame]) -> tuple[Samples, int, int]:
    first = next(decoded, None)
    if first is None:
        raise UnreadableAudio("The recording has no samples that can be read. Record again.")
    source_rate_hz, count = first.sample_rate, first.layout.nb_channels
    if count > MAX_SIDES:
        raise UnreadableAudio(f"The recording has {count} channels. Send one with at most {MAX_SIDES}.")
    rate_hz = min(source_rate_hz, _KEPT_RATE_HZ)
    resampler = soxr.ResampleStream(source_rate_hz, rate_hz, count) if rate_hz < source_rate_hz else None
    # A bytearray grows in place, where joining a list of blocks would hold the recording twice.
    kept = bytearray()
    for block in _blocks(first, decoded):
        check_samples(block)
        kept += (resampler.resample_chunk(block) if resampler else block).tobytes()
    if resampler:
        kept += resampler.resample_chunk(np.zeros((0, count), np.float32), last=True).tobytes()
    sides = np.frombuffer(kept, np.float32).reshape(-1, count).T
    check_samples(sides)
    return sides, rate_hz, source_rate_hz


def _blocks(first: av.AudioFrame, rest: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    """Many frames at a time as (samples, channels), since converting them singly costs more than decoding."""
    form = (first.sample_rate, first.layout.nb_channels, first.format.name)
    pending, size = [first], first.samples
    for frame in rest:
        if (frame.sample_rate, frame.layout.nb_channels, frame.format.name) != form:
            raise UnreadableAudio(
                "The file changes its sample rate or channels part of the way through. Send one recording."
            )
        if size * form[1] >= _BLOCK_VALUES:
            yield _to_float(pending)
            pending, size = [], 0
        pending.append(frame)
        size += frame.samples
    yield _to_float(pending)


def _to_float(decoded: list[av.AudioFrame]) -> Samples:
    form, count = decoded[0].format, decoded[0].layout.nb_channels
    kind = np.dtype({"u": "u", "s": "i", "f": "f", "d": "f"}[form.name[0]] + str(form.bytes))
    planes = count if form.is_planar else 1
    step = form.bytes * count // planes
    raw = b"".join(
        memoryview(frame.planes[plane])[: frame.samples * step]
        for plane in range(planes)
        for frame in decoded
    )
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.frombuffer(raw, kind).astype(np.float32)
    if kind.kind == "u":
        values -= 128
    if kind.kind != "f":
        values *= 2.0 ** (1 - form.bits)
    return np.ascontiguousarray(values.reshape(count, -1).T) if form.is_planar else values.reshape(-1, count)

"""Real and imitated sounds of every kind, each as recorded and as it might come from a home.

Every kind passes through the same homes, and is cut to the same lengths, so that neither tells them apart.
"""

import csv
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.recognition import imitations
from benchmarks.recognition.imitations import between, coloured, filtered, mixed
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.measures.clinical import hnr_db
from voxscreen.acoustics.measures.vowel_detection import find_vowel
from voxscreen.training.augmentation import DEGRADATIONS

FOLDS = 4
_ROUGH_HNR_DB = 8
_HOMES = (
    (0.45, ("room_near", "room_far")),
    (0.4, ("microphone",)),
    (0.1, ("hum", "rumble", "gaps")),
    (0.12, ("webrtc", "webrtc", "rnnoise")),
    (0.35, ("aac", "opus", "voice_note", "mp3", "narrowband", "narrowband", "narrowband", "telephone")),
)


@dataclass(frozen=True)
class Example:
    kind: str
    """`ah`, or the code of the fault."""
    group: str
    """The row of the table that it counts in."""
    fold: int
    samples: np.ndarray
    rate_hz: int = RATE_HZ


@dataclass(frozen=True)
class Source:
    path: Path
    corpus: str
    fold: int
    patient: bool


def sources(corpora):
    """The files of each column of the manifests. A speaker has one fold, and so has a kind of sound."""
    found = defaultdict(list)
    for manifest in sorted(corpora.glob("*/manifest.csv")):
        for row in csv.DictReader(manifest.read_text().splitlines()):
            fold, patient = zlib.crc32(row["speaker"].encode()) % FOLDS, row["label"] == "pathological"
            said = {"a": "voice", "i": "ee", "u": "oo"}[row.get("task", "a")[0]]
            for column in ("voice", "egg", "speech", "ee", "oo"):
                if row.get(column):
                    source = Source(manifest.parent / row[column], manifest.parent.name, fold, patient)
                    found[said if column == "voice" else column].append(source)
    rows = list(csv.DictReader((corpora / "sounds/sounds.csv").read_text().splitlines()))
    kinds = sorted({row["kind"] for row in rows})
    for row in rows:
        fold = kinds.index(row["kind"]) % FOLDS
        found["sounds"].append(Source(corpora / "sounds" / row["file"], row["kind"], fold, False))
    return found


def examples(corpora):
    found = sources(corpora)
    for column, make in (
        ("voice", _voices),
        ("ee", _others),
        ("oo", _others),
        ("egg", _eggs),
        ("sounds", _sounds),
    ):
        for source in found[column]:
            random = np.random.default_rng(zlib.crc32(f"{column}/{source.path.name}".encode()))
            yield from make(source, found, random)
    for seed in range(600):
        yield from _imitated(seed % FOLDS, np.random.default_rng(seed))
    yield from _faltering(found["voice"][::2])


def _faltering(voices):
    for seed, source in enumerate(voices):
        random = np.random.default_rng(seed)
        samples = imitations.faltering(_cut(_read(source), random), random)
        yield Example("ah", "faltering", source.fold, *_at_home(samples, random, chance=0.3))


def _voices(source, found, random):
    def another(column):
        return _read(random.choice([other for other in found[column] if other.fold == source.fold]))

    fold, whole = source.fold, _read(source)
    vowel = find_vowel(whole, RATE_HZ).vowel
    rough = (hnr_db(vowel.pitch) or 0) < _ROUGH_HNR_DB
    scarce = 1 if source.corpus.startswith("svd") else 2
    yield Example("ah", source.corpus, fold, whole)
    for _ in range(5 if rough else 2 * scarce):
        group = "rough, at home" if rough else f"{source.corpus}, at home"
        yield Example("ah", group, fold, *_at_home(_cut(whole, random), random))
    for _ in range(3 * (scarce - 1)):
        yield Example("ah", "imitated", fold, _recoloured(_cut(whole, random), random))
    yield _clipped(_cut(vowel.samples, random), fold, random)
    for _ in range(scarce):
        talkers = [another("speech") for _ in range(random.choice((1, 1, 1, 2, 4)))]
        yield _talked_over(_cut(vowel.samples, random), talkers, fold, random)
    for _ in range(5 if rough else 2):
        held, choice = _cut(vowel.samples, random), random.random()
        if choice < 0.06:
            kind, group, held = "ah", "imitated", imitations.with_tract_of(held, another("voice"))
        elif choice < 0.3:
            kind, group, held = "ah", "imitated", imitations.weakened(held, random)
        elif choice < 0.5:
            held = imitations.with_tract_of(held, another(random.choice(("ee", "oo"))))
            kind, group = "wrong_vowel", "imitated"
        elif choice < 0.6:
            kind, group, held = "wrong_vowel", "humming", imitations.hummed(held, random)
        elif choice < 0.83:
            kind, group, held = "not_a_voice", "imitated", imitations.without_a_mouth(held, random)
        else:
            speed = random.choice((1 / 6, 1 / 3, 1 / 3, 0.36, 0.5, 0.5, 2, 2.76, 3))
            held = resample(vowel.samples, speed * RATE_HZ, RATE_HZ)[: 2 * RATE_HZ]
            kind, group = "wrong_speed", "too slow" if speed < 1 else "too fast"
        yield Example(kind, group, fold, *_at_home(held, random, chance=0.5))


def _others(source, found, random):
    samples, group = _read(source), "patients' ee and oo" if source.patient else "ee and oo"
    yield Example("wrong_vowel", group, source.fold, samples)
    for _ in range(3 if source.patient else 1):
        yield Example(
            "wrong_vowel", f"{group}, at home", source.fold, *_at_home(_cut(samples, random), random)
        )
    if random.random() < 0.3:
        hum = imitations.hummed(_cut(samples, random), random)
        yield Example("wrong_vowel", "humming", source.fold, *_at_home(hum, random, chance=0.5))


def _eggs(source, found, random):
    samples = _read(source)
    yield Example("wrong_channel", "EGG", source.fold, samples)
    for _ in range(3):
        other = resample(_cut(samples, random), between(random, 0.7, 1.3) * RATE_HZ, RATE_HZ)
        other = filtered(coloured(other, random, 1.5), 1, between(random, 5, 150), "highpass")
        other = mixed(other, random.standard_normal(len(other)), random.uniform(20, 60))
        yield Example("wrong_channel", "imitated", source.fold, other)


def _sounds(source, found, random):
    samples = _read(source)
    yield Example("not_a_voice", "everyday sounds", source.fold, samples)
    for _ in range(20):
        other = resample(_cut(samples, random), between(random, 0.75, 1.3) * RATE_HZ, RATE_HZ)
        if other.std() > 0.1 * samples.std():
            yield Example("not_a_voice", "everyday sounds, cut", source.fold, *_at_home(other, random, 0.5))


def _imitated(fold, random):
    def speaking_hz():
        return between(random, 80, 300) if random.random() < 0.7 else between(random, 40, 900)

    made = imitations.demonstration(random, speaking_hz())
    other = random.choice([name for name in imitations.FORMANTS if name != "ah"])
    for kind, samples in (
        ("ah", made.voice),
        ("ah", imitations.vowel("ah", random, speaking_hz())),
        ("wrong_vowel", imitations.vowel(other, random, between(random, 80, 300))),
        *(("not_a_voice", imitations.machine(random)) for _ in range(2)),
    ):
        yield Example(kind, "synthetic", fold, *_at_home(samples, random, chance=0.4))
    if random.random() < 0.3:
        yield Example("wrong_channel", "synthetic", fold, made.egg)
        yield _clipped(made.voice, fold, random, "synthetic")


def _clipped(samples, fold, random, group=None):
    if random.random() < 0.3:
        samples, _ = DEGRADATIONS["room_near"](samples, RATE_HZ, random)
    share = between(random, 0.04, 0.6)
    fine = resample(samples, RATE_HZ, 48_000)
    ceiling = np.quantile(np.abs(fine), 1 - share)
    cut = resample(np.clip(fine / ceiling, -1, 1), 48_000, RATE_HZ)
    if random.random() < 0.3:
        cut = filtered(cut, random.integers(1, 3), between(random, 10, 120), "highpass")
    form = random.choice(("m4a", "m4a", "ogg", "mp3"))
    options = {"aac_coder": "fast"} if form == "m4a" and random.random() < 0.7 else {}
    bit_rate = int(random.choice((24_000, 32_000, 48_000, 64_000)))
    sound = decode(encode(0.7 * cut, RATE_HZ, form, bit_rate=bit_rate, **options))
    named = "4 to 10%" if share < 0.1 else "10 to 20%" if share < 0.2 else "over 20%"
    return Example("clipping", group or f"{named} clipped", fold, sound.sides[0], sound.rate_hz)


def _talked_over(samples, talkers, fold, random):
    talk = sum(np.resize(np.roll(t, random.integers(len(t))), len(samples)) / t.std() for t in talkers)
    under_db = random.uniform(0, 20)
    named = (
        f"{'talk' if len(talkers) < 4 else 'babble'} {'0 to 10' if under_db < 10 else '10 to 20'} dB under"
    )
    return Example("background", named, fold, *_at_home(mixed(samples, talk, under_db), random, chance=0.4))


def _at_home(samples, random, chance=1.0):
    """From another speaker's throat, through some of a room, a microphone, a suppressor and a codec."""
    rate_hz = RATE_HZ
    if random.random() < chance:
        samples = _recoloured(samples, random)
        for share, names in _HOMES:
            if random.random() < share:
                samples, rate_hz = DEGRADATIONS[random.choice(names)](samples, rate_hz, random)
    return np.asarray(samples, np.float32), rate_hz


def _recoloured(samples, random):
    resized = resample(samples, between(random, 0.92, 1.18) * RATE_HZ, RATE_HZ)
    return coloured(resized, random, random.uniform(0, 2.5)).astype(np.float32)


def _cut(samples, random):
    count = round(random.uniform(0.8, 3.2) * RATE_HZ)
    return samples[random.integers(max(len(samples) - count, 0) + 1) :][:count]


def _read(source):
    sound = decode(source.path.read_bytes())
    return resample(sound.sides[0], sound.rate_hz, RATE_HZ)

"""Fits the scores in acoustics/speech/recognition.py, and measures the speech check on held-out sources.

    python -m benchmarks.speech_faults ../shared/corpora

No speaker, and no author of a sound, is in both the fitting and the test of a fold.
"""

import argparse
import csv
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.encoder.weights import load_encoder
from voxscreen.acoustics.speech import recognition
from voxscreen.acoustics.speech.checks import CheckedSpeech
from voxscreen.acoustics.speech.descriptors import describe
from voxscreen.training.manifests.reading import read_manifests
from voxscreen.training.speech_copies import degraded_speech

FOLDS = 5
MIXTURES = 240
LONGEST = 3 * RATE_HZ
# Of real speech, clean or degraded, the share that the second score may turn away.
REFUSED = 0.001


class Heard(NamedTuple):
    kind: str
    fault: str | None
    """What it should get."""
    source: str
    row: np.ndarray | None
    """None if the plain checks refused it."""


def fold_of(source):
    return zlib.crc32(source.encode()) % FOLDS


def samples_of(path):
    sound = decode(path.read_bytes())
    return resample(sound.sides[0] - sound.sides[0].mean(), sound.rate_hz, RATE_HZ)


def hear(kind, fault, source, samples, *, checked=True):
    found = CheckedSpeech.of(np.asarray(samples, np.float32), RATE_HZ)
    if (checked and found.fault) or not (found.speech and found.speech.phrases):
        return Heard(kind, fault, source, None)
    return Heard(kind, fault, source, recognition.input_row(describe(load_encoder(), found.speech)))


def real_speech(entries):
    for entry in entries:
        yield hear("speech", None, entry.speaker, samples_of(entry.speech))
        for features in degraded_speech(entry.speech.read_bytes(), entry.recording).values():
            row = recognition.input_row(features.arrays) if features.usable else None
            yield Heard("degraded speech", None, entry.speaker, row)


def made_up(entries, sounds):
    random = np.random.default_rng(0)
    with (sounds / "sounds.csv").open() as file:
        for row in csv.DictReader(file):
            samples = samples_of(sounds / row["file"])
            yield hear("everyday sound", "no_voice", row["author"], samples)
            # Played at other speeds, and past the plain checks, so that there are enough to learn from.
            for speed in (0.6, 1.3):
                played = resample(samples, speed * RATE_HZ, RATE_HZ)[:LONGEST]
                yield hear("", "no_voice", row["author"], played, checked=False)
    for seed in range(20):
        voice = {"f0_hz": random.uniform(90, 250), "hnr_db": random.uniform(-20, 35)}
        samples = synthesise_sentences(**voice, sentences=1, rate_hz=RATE_HZ, seed=seed)
        yield hear("synthetic speech", None, str(seed), samples)
    for index in range(MIXTURES):
        # Each corpus gives half of the first talkers. The second is of the same fold.
        corpus = entries[-(index % 2)].corpus
        first = random.choice([entry for entry in entries if entry.corpus == corpus])
        second = random.choice(
            [
                e
                for e in entries
                if fold_of(e.speaker) == fold_of(first.speaker) and e.speaker != first.speaker
            ]
        )
        near = samples_of(first.speech)
        near = near[random.integers(max(len(near) - LONGEST, 1)) :][:LONGEST]
        far = samples_of(second.speech)
        far = np.resize(np.roll(far, random.integers(len(far))), len(near))
        under_db = (0, 5, 10, 15)[index // 2 % 4]
        mixed = near / near.std() + far / far.std() * 10 ** (-under_db / 20)
        yield hear(f"second talker {under_db} dB under", "second_talker", first.speaker, mixed)


def fit(heard, code):
    """A row of weights whose score is above 0 for this fault."""
    own = [one for one in heard if one.row is not None and one.fault in (None, code)]
    rows, faulty = np.array([one.row[:-1] for one in own], np.float32), np.array([bool(h.fault) for h in own])
    centre, spread = rows.mean(axis=0), rows.std(axis=0) + 0.1 * np.median(rows.std(axis=0))
    fitted = Ridge(alpha=2 * rows.shape[1]).fit((rows - centre) / spread, faulty, 1 + 4 * faulty)
    weights = fitted.coef_ / spread
    return np.append(weights, fitted.intercept_ - centre @ weights)


def fit_and_report(heard):
    rows = np.array([np.zeros(1) if one.row is None else one.row for one in heard], object)
    passed, folds = np.array([h.row is not None for h in heard]), np.array([fold_of(h.source) for h in heard])
    real = passed & np.array([one.kind in ("speech", "degraded speech") for one in heard])
    scores = np.full((len(heard), len(recognition.CODES)), -np.inf)
    for fold in range(FOLDS):
        others = [one for one in heard if fold_of(one.source) != fold]
        weights = np.array([fit(others, code) for code in recognition.CODES])
        scores[passed & (folds == fold)] = np.stack(rows[passed & (folds == fold)]) @ weights.T
    # A whisper is less like speech than any voice in the corpora, so the first limit keeps clear of them all.
    limits = np.array([scores[real, 0].max() + 0.05, np.quantile(scores[real, 1], 1 - REFUSED)])
    refused = ~passed | (scores > limits).any(axis=1)
    for kind, count in Counter(one.kind for one in heard if one.kind).items():
        print(f"{kind:28}{count:6}{refused[[one.kind == kind for one in heard]].mean():8.1%} refused")
    weights = np.array([fit(heard, code) for code in recognition.CODES])
    weights[:, -1] -= limits
    np.save(recognition.BUNDLED, weights.astype(np.float32))
    return scores, limits


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    entries = [entry for entry in read_manifests([corpora / "svd", corpora / "pvqd"]) if entry.speech]
    fit_and_report([*real_speech(entries), *made_up(entries, corpora / "sounds")])


if __name__ == "__main__":
    main()

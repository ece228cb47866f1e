"""Fits the spreads in clinic/trends/variation.py, and measures how often a trend gives an alarm.

    python -m benchmarks.trends ../shared/corpora

The Saarbrücken speakers who were recorded more than once are split in two. One half gives the spreads, and
the other the rates. Each probability comes from regressors that never saw the speaker.
"""

import argparse
import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from benchmarks.measuring import table
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.extraction import extract_samples
from voxscreen.clinic.trends import variation
from voxscreen.clinic.trends.points import Point, Source
from voxscreen.clinic.trends.rule import WORSE, judge
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import load_model
from voxscreen.screening.scoring import score_channel
from voxscreen.training.augmentation import DEGRADATIONS
from voxscreen.training.comparison import unseen_probability
from voxscreen.training.dataset import extract_dataset
from voxscreen.training.fitting.speech import fit_speech
from voxscreen.training.manifests.reading import read_manifests
from voxscreen.training.speech_copies import is_encoded

START = datetime(2026, 1, 1, tzinfo=UTC)
OTHER_PHONES = ("microphone", "narrowband")


def extract(corpora):
    """Those who came again, with each vowel through other phones; and all who read, to fit the speech on."""
    entries = read_manifests([corpora / "svd"])
    times = Counter(entry.speaker for entry in entries)
    for example in extract_dataset([e for e in entries if times[e.speaker] > 1 or e.speech], augment=False):
        entry, variants = example.entry, {}
        if times[entry.speaker] > 1:
            sound = decode(entry.voice.read_bytes())
            random = np.random.default_rng(zlib.crc32(entry.recording.encode()))
            for name in OTHER_PHONES:
                degraded = DEGRADATIONS[name](sound.sides[0], sound.rate_hz, random)
                variants[name] = extract_samples(*degraded, "voice")
        yield replace(example, variants=variants)


def point(report, probability, vowel, device="first"):
    scores = report["scores"] | {"voice": {"probability": vowel}}
    report = report | {"probability": probability, "scores": scores}
    return Point("", START, report, {"voice": Source(device, {})})


def histories(examples):
    """Each speaker's sessions, in the order of their numbers, which is that of the speaker's ages."""
    model = load_model()
    examples = [example for example in examples if example.has("voice")]
    vowels = {example.entry: unseen_probability(model, example) for example in examples}
    with_speech = fit_speech([e for e in examples if is_encoded(e.features.get("speech"))], vowels).with_vowel

    def report_of(features):
        return fuse(model, {"voice": score_channel(model, features)}).model_dump()

    speakers = defaultdict(list)
    for example in sorted(examples, key=lambda each: int(each.entry.recording.rpartition("-")[2])):
        if not example.variants:
            continue
        entry, report = example.entry, report_of(example.features["voice"])
        session = {"entry": entry, "vowel": point(report, vowels[entry], vowels[entry])}
        if entry in with_speech:
            session["speech"] = point(report, with_speech[entry], vowels[entry])
        for name, features in example.variants.items():
            if features.usable:
                copy = report_of(features)
                # The model has seen this speaker, so only the phone's shift is taken from it.
                shift = np.diff(logit(np.clip([report["probability"], copy["probability"]], 1e-4, 1 - 1e-4)))
                moved = float(expit(logit(vowels[entry]) + shift[0]))
                session[name] = point(copy, moved, moved, device="second")
        speakers[entry.speaker].append(session)
    halves = [], []
    for speaker, sessions in speakers.items():
        halves[zlib.crc32(speaker.encode()) % 2].append(sessions)
    return halves


def same_diagnosis(*sessions):
    return len({(each["entry"].label, frozenset(each["entry"].diagnoses)) for each in sessions}) == 1


def spreads(speakers):
    pairs = [pair for sessions in speakers for pair in pairwise(sessions) if same_diagnosis(*pair)]
    found = {}
    for measure in WORSE:
        values = [[each["vowel"].value(measure) for each in pair] for pair in pairs]
        scaled = [[variation.scaled(measure, v) for v in pair] for pair in values if None not in pair]
        found[measure] = round(variation.spread_of([b - a for a, b in scaled]), 2)
    return found, len(pairs)


def rates(speakers, earlier, latest, chosen):
    """Each later session is judged against those before it. The interval resamples speakers."""
    counts = []
    for sessions in speakers:
        sessions, found = [each for each in sessions if earlier in each], []
        for index, session in enumerate(sessions):
            if index and latest in session and chosen(sessions[: index + 1]):
                found.append(judge([*([each[earlier]] for each in sessions[:index]), [session[latest]]]))
        if found:
            worse, better = sum(bool(j.worsening) for j in found), sum(j.change == "improved" for j in found)
            counts.append((len(found), worse, better))
    counts = np.array(counts)
    visits, worse, better = counts.sum(axis=0)
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))].sum(axis=1)
    low, high = np.quantile(drawn[:, 1] / drawn[:, 0], [0.025, 0.975])
    interval = f" ({low:.0%} to {high:.0%})" if worse else ""
    return len(counts), visits, f"{worse}, {worse / visits:.1%}{interval}", better


def simulated(steadiness, step, visits=20, patients=200):
    """The share of visits with an alarm, or with a `step` of so many usual spreads, of last visits."""
    random, usual, alarms = np.random.default_rng(0), variation.USUAL_SPREAD, []
    for _ in range(patients):
        noise = steadiness * random.standard_normal((visits, 2))
        noise[-1] += step
        history = []
        for odds, cpps in noise:
            measures = {"cpps_db": 12 - cpps * usual["cpps_db"]}
            report = {"scores": {}, "problems": [], "model_version": "", "voice_measures": measures}
            probability = float(expit(odds * usual["probability"]))
            history.append([point(report, probability, probability)])
        alarms += [bool(judge(history[:end]).worsening) for end in range(visits if step else 2, visits + 1)]
    return f"{np.mean(alarms):.1%}"


def report(fitting, testing):
    print("Spreads {}, from {} pairs of sessions".format(*spreads(fitting)))

    def unchanged(sessions):
        return same_diagnosis(*sessions)

    def fell_ill(sessions):
        return sessions[-1]["entry"].pathological and not sessions[-2]["entry"].pathological

    cases = {
        "the same diagnosis, vowel": ("vowel", "vowel", unchanged),
        "any diagnosis, vowel": ("vowel", "vowel", bool),
        "any diagnosis, vowel and speech": ("speech", "speech", bool),
        "the same diagnosis, then another microphone": ("vowel", "microphone", unchanged),
        "the same diagnosis, then a narrow band": ("vowel", "narrowband", unchanged),
        "healthy, then a diagnosis": ("vowel", "vowel", fell_ill),
    }
    rows = [(name, *rates(testing, *case)) for name, case in cases.items()]
    table("Real sessions", ("sessions", "speakers", "visits", "alarms", "improved"), rows)
    steps = (0, 3, 5)
    rows = [(times, *(simulated(times, step) for step in steps)) for times in (0.5, 1, 1.5)]
    table("Simulated", ("own spread, in usual ones", *(f"a step of {step}" for step in steps)), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    report(*histories(list(extract(parser.parse_args().corpora))))


if __name__ == "__main__":
    main()

"""Labelled clinics that cost little. They test the code, and say nothing of accuracy."""

from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import parallel_config

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.results.report import ChannelResult, ChannelScore
from voxscreen.screening.kernel_ridge import logistic
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.progress import silently
from voxscreen.training.trial import recalibration
from voxscreen.training.trial.hearing import Heard


@contextmanager
def few_copies(*names):
    """Training makes a dozen degraded copies of a vowel and starts workers. This keeps it to these copies."""
    groups = [(name,) for name in names or ["room_far"]]
    with parallel_config("sequential"), patch("voxscreen.training.dataset._DEGRADATION_GROUPS", groups):
        yield


def write_clinic(folder, speakers):
    """Short vowels and their manifest.csv. Every second speaker is a patient."""
    folder.mkdir()
    random, rows = np.random.default_rng(0), ["speaker,label,site,voice"]
    for index in range(speakers):
        severity = random.uniform(45, 90) if index % 2 else random.uniform(0, 25)
        vowel = synthesise(
            f0_hz=random.uniform(110, 240),
            duration_s=0.6,
            jitter_pct=0.2 + severity / 50,
            hnr_db=32 - severity / 4,
            rate_hz=16_000,
            seed=index,
        )
        (folder / f"{index}.wav").write_bytes(wav_bytes(vowel.voice, vowel.rate_hz))
        rows.append(f"p{index},{('healthy', 'pathological')[index % 2]},{'ABC'[index % 3]},{index}.wav")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


def made_up(speakers, channels, *, seed=0, shift=1.5, gap=2.0):
    """Scores with no audio, from a clinic whose room makes every voice score `shift` higher in log odds."""
    random, heard = np.random.default_rng(seed), []
    for index in range(speakers):
        name, results = f"{seed}-{index}", {}
        for channel in channels:
            probability = round(float(logistic(random.normal(gap * (index % 2 - 0.5) + shift))), 4)
            score = ChannelScore(probability=probability, weight=1, glcm_probability=0.5, csd_probability=0.5)
            results[channel] = ChannelResult(channel=channel, model_version="", score=score)
        label = ("healthy", "pathological")[index % 2]
        entry = Entry(name, Path(name), None, speaker=name, corpus="clinic", label=label)
        heard.append(Heard(entry, results, None, np.zeros((0, 12)), fitted_on=False, recalibrated_on=False))
    return heard


def recalibrated(heard, model, *, missed=None, false_alarms=None, remark=print):
    with patch.object(recalibration, "hear", return_value=[heard]):
        entries, rates = [each.entry for each in heard], {"missed": missed, "false_alarms": false_alarms}
        return recalibration.recalibrate(entries, model, **rates, advance=silently, remark=remark)

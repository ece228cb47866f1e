"""`voxscreen.analyze` and the two published methods against their peers.

Each file is timed once, as a user would send it. The contenders take turns, ten files at a time.
"""

import csv
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import opensmile
import parselmouth
import soundfile
from threadpoolctl import threadpool_limits

import voxscreen
from benchmarks.measuring import cpu_ms, table, vowel_files
from benchmarks.peers import cooccurrence_with_librosa, csd_by_direct_formula
from benchmarks.praat import praat_avqi_terms, praat_measures
from tests.support.deployment import environment
from tests.support.release import Release
from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.descriptors.cooccurrence import cooccurrence_features
from voxscreen.acoustics.descriptors.correntropy import SCREEN_LENGTH, SCREEN_SIGMA, csd, middle_stretch
from voxscreen.acoustics.indices.joining import JOINED_RATE_HZ, joined

_TURN = 10
_HEADER = ("CPU ms", "ms by the clock", "times as fast in CPU time", "by the clock")
_ANALYSER = """
import sys, time, voxscreen
for line in sys.stdin:
    cpu, clock = time.process_time(), time.perf_counter()
    voxscreen.analyze(line.strip())
    print(time.process_time() - cpu, time.perf_counter() - clock, flush=True)
"""


def _timed(work):
    def seconds(argument):
        cpu, clock = time.process_time(), time.perf_counter()
        work(argument)
        return time.process_time() - cpu, time.perf_counter() - clock

    return seconds


@contextmanager
def _analyser(python, folder):
    """In a process of its own, so that a release and today's code run alike."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = environment() | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": ""}
    with subprocess.Popen([python, "-c", _ANALYSER], cwd=folder, env=env, **pipes) as process:

        def seconds(path):
            print(path, file=process.stdin, flush=True)
            return tuple(map(float, process.stdout.readline().split()))

        yield seconds


def _race(title, contenders, inputs):
    """The first contender is ours. The first input warms each up, and does not count."""
    times = {name: [] for name in contenders}
    for seconds in contenders.values():
        seconds(inputs[0])
    for start in range(1, len(inputs), _TURN):
        for name, seconds in contenders.items():
            times[name] += map(seconds, inputs[start : start + _TURN])
    ours = np.array(next(iter(times.values())))
    rows = [
        (name, *1000 * np.median(taken, axis=0), *np.median(taken / ours, axis=0))
        for name, taken in times.items()
    ]
    table(f"{title}: medians over {len(ours)}", ("", *_HEADER), rows)


def _at_our_rate(path):
    """A peer's fastest fair setting. Reading and resampling count, as they do for us."""
    return resample(*soundfile.read(path, dtype="float32"), RATE_HZ)


def _vowels(sets, folder):
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    with _analyser(sys.executable, folder) as ours, _analyser(Release(folder).python, folder) as released:
        contenders = {
            "`voxscreen.analyze`": ours,
            "release 0.1.0": released,
            "openSMILE eGeMAPS": _timed(lambda path: smile.process_signal(_at_our_rate(path), RATE_HZ)),
            "Praat's five measures": _timed(
                lambda path: praat_measures(parselmouth.Sound(_at_our_rate(path), RATE_HZ))
            ),
        }
        for name, paths in sets.items():
            _race(f"A vowel of `{name}`, from its file", contenders, paths)


def _sample(manifest, channel, count):
    with manifest.open() as file:
        return random.Random(11).sample([row for row in csv.DictReader(file) if row[channel]], count)


def _sittings(manifest, count):
    sittings = []
    for row in _sample(manifest, "speech", count):
        voice, speech = (manifest.parent / row[channel] for channel in ("voice", "speech"))
        whole = joined(*soundfile.read(speech, dtype="float32"), *soundfile.read(voice, dtype="float32"))
        if whole is not None:
            sittings.append((voice, speech, parselmouth.Sound(whole, JOINED_RATE_HZ)))
    contenders = {
        "`voxscreen.analyze`": _timed(lambda each: voxscreen.analyze(each[0], speech=each[1])),
        "Praat's AVQI measures": _timed(lambda each: praat_avqi_terms(each[2])),
    }
    _race(f"A vowel and speech of `{manifest.parent.name}`", contenders, sittings)


def _methods(paths):
    kernel, times = {"sigma": SCREEN_SIGMA, "length": SCREEN_LENGTH}, []
    for samples in map(_at_our_rate, paths):
        stretch = middle_stretch(samples, RATE_HZ, SCREEN_LENGTH)
        textures = (partial(f, samples, RATE_HZ) for f in (cooccurrence_features, cooccurrence_with_librosa))
        densities = (partial(f, stretch, **kernel) for f in (csd, csd_by_direct_formula))
        times.append([list(map(cpu_ms, textures)), list(map(cpu_ms, densities))])
    names = ("co-occurrence, against librosa with scikit-image", "CSD, against the direct formula")
    rows = [
        (name, ours, theirs, theirs / ours)
        for name, (ours, theirs) in zip(names, np.median(times, axis=0), strict=True)
    ]
    table(
        "The published methods, repeated on each vowel", ("", "CPU ms", "the peer's", "times as fast"), rows
    )


def run(options):
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        paths = vowel_files(options, Path(name), 7 if options.quick else 61)
        sets = {"svd": paths}
        for corpus in ("pvqd", "voiced"):
            if (manifest := options.corpora / corpus / "manifest.csv").exists():
                rows = _sample(manifest, "voice", 3 if options.quick else 21)
                sets[corpus] = [(manifest.parent / row["voice"]).resolve() for row in rows]
        _vowels(sets, Path(name))
        _methods(paths[:20])
        for corpus, count in (("svd", 21), ("pvqd", 11)):
            if (manifest := options.corpora / corpus / "manifest.csv").exists():
                _sittings(manifest, 3 if options.quick else count)

"""`voxscreen.analyze` and the two published methods against their peers, on one core."""

import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import opensmile
import parselmouth
from threadpoolctl import threadpool_limits

import voxscreen
from benchmarks.measuring import cpu_ms, elapsed_ms, table, vowel_files
from benchmarks.peers import cooccurrence_with_librosa, csd_by_direct_formula
from benchmarks.praat import praat_measures
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.descriptors.cooccurrence import cooccurrence_features
from voxscreen.acoustics.descriptors.correntropy import SCREEN_LENGTH, SCREEN_SIGMA, csd, middle_stretch

RATE_HZ = 16_000


def _egemaps(smile, path):
    """At our own rate, which is its fastest fair setting. Reading and resampling count, as they do for us."""
    sound = decode(path.read_bytes())
    return smile.process_signal(resample(sound.sides[0], sound.rate_hz, RATE_HZ), RATE_HZ)


def _pairs(path, smile):
    sound = decode(path.read_bytes())
    samples = resample(sound.sides[0], sound.rate_hz, RATE_HZ)
    stretch, kernel = (
        middle_stretch(samples, RATE_HZ, SCREEN_LENGTH),
        {"sigma": SCREEN_SIGMA, "length": SCREEN_LENGTH},
    )
    whole = cpu_ms(partial(voxscreen.analyze, path))
    return {
        ("the whole report", "openSMILE eGeMAPS", 2): (
            whole,
            cpu_ms(partial(_egemaps, smile, path), 3),
        ),
        ("the whole report", "Praat's five measures", 40): (
            whole,
            elapsed_ms(lambda: praat_measures(parselmouth.Sound(str(path))), time.process_time),
        ),
        ("co-occurrence features", "librosa and scikit-image", 10): (
            cpu_ms(partial(cooccurrence_features, samples, RATE_HZ)),
            cpu_ms(partial(cooccurrence_with_librosa, samples, RATE_HZ)),
        ),
        ("CSD", "the direct formula", 10): (
            cpu_ms(partial(csd, stretch, **kernel)),
            cpu_ms(partial(csd_by_direct_formula, stretch, **kernel)),
        ),
    }


def run(options):
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        timed = [
            _pairs(path, smile) for path in vowel_files(options, Path(folder), 6 if options.quick else 60)
        ]
    rows = []
    for ours, peer, target in timed[0]:
        our_ms, their_ms = zip(*(file[ours, peer, target] for file in timed), strict=True)
        ratio = median(theirs / mine for mine, theirs in zip(our_ms, their_ms, strict=True))
        rows.append((ours, median(our_ms), peer, median(their_ms), ratio, target))
    header = ("voxscreen", "ms", "peer", "ms", "times as fast", "target")
    table(f"CPU time on one core, the median over {len(timed)} vowels", header, rows)

"""Clocks, inputs and tables that the parts share."""

import csv
import random
import time
from statistics import median, quantiles

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise


def elapsed_ms(work, clock=time.perf_counter):
    started = clock()
    work()
    return 1000 * (clock() - started)


def median_ms(work, times=5, clock=time.perf_counter):
    work()
    return median(elapsed_ms(work, clock) for _ in range(times))


def cpu_ms(work, times=5):
    return median_ms(work, times, time.process_time)


def p99(values):
    return quantiles(values, n=100)[98]


def vowel_files(options, folder, count):
    """A fixed random sample of `svd` as 16-bit WAV files, which every peer reads."""
    manifest = options.corpora / "svd/manifest.csv"
    if manifest.exists():
        with manifest.open() as file:
            rows = random.Random(11).sample(list(csv.DictReader(file)), count)
        sounds = [decode((manifest.parent / row["voice"]).read_bytes()) for row in rows]
        files = [wav_bytes(sound.sides[0], sound.rate_hz) for sound in sounds]
    else:
        print(f"\nThere is no {manifest}, so these vowels are synthetic.")
        vowels = [
            synthesise(duration_s=1.26, rate_hz=50_000, f0_hz=100 + n % 150, seed=n) for n in range(count)
        ]
        files = [wav_bytes(vowel.voice, vowel.rate_hz) for vowel in vowels]
    paths = [folder / f"{number}.wav" for number in range(count)]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    return paths


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)

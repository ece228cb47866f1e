"""Refits the weights in `acoustics.quality.indicators` that tell a stereo file's EGG from its voice.

    python -m benchmarks.channels ../shared/corpora/*/manifest.csv

The counts are for /a/, and each half of the speakers is judged by weights fitted on the other half.
"""

import argparse
import csv
import zlib
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.measures.vowel_detection import find_vowel
from voxscreen.acoustics.quality.checks import SURELY_VOICE
from voxscreen.acoustics.quality.indicators import egg_traits
from voxscreen.acoustics.quality.sides import SURELY_EGG


def signals(manifest):
    """The traits of each file, whether it is an EGG, whether it is of /a/, and its speaker's half."""
    for row in csv.DictReader(manifest.read_text().splitlines()):
        for channel in ("voice", "egg"):
            if row[channel]:
                sound = decode((manifest.parent / row[channel]).read_bytes())
                traits = egg_traits(find_vowel(sound.sides[0], sound.rate_hz).vowel)
                half = zlib.crc32(row["speaker"].encode()) % 2
                yield traits, channel == "egg", row.get("task", "a").startswith("a"), half


def fit(traits, is_egg):
    """The intercept and the weights, in the traits' own units."""
    mean, scale = traits.mean(axis=0), traits.std(axis=0)
    regression = LogisticRegression(C=3).fit((traits - mean) / scale, is_egg)
    weights = regression.coef_[0] / scale
    return regression.intercept_[0] - mean @ weights, weights


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifests", nargs="+", type=Path)
    rows = [row for manifest in parser.parse_args().manifests for row in signals(manifest)]
    traits, is_egg, is_ah, half = map(np.array, zip(*rows, strict=True))
    intercept, weights = fit(traits, is_egg)
    print(f"_EGG_INTERCEPT = {intercept:.3f}\n_EGG_WEIGHTS = np.array({weights.round(3).tolist()})")

    log_odds = np.empty(len(rows))
    for held_out in (half == 0, half == 1):
        intercept, weights = fit(traits[~held_out], is_egg[~held_out])
        log_odds[held_out] = intercept + traits[held_out] @ weights
    for name, chosen in (("EGGs", is_egg), ("voices", ~is_egg)):
        odds = log_odds[chosen & is_ah]
        as_egg, as_voice = sum(odds > SURELY_EGG), sum(odds < SURELY_VOICE)
        print(f"{len(odds)} {name}: {as_egg} surely an EGG, {as_voice} surely a voice")


if __name__ == "__main__":
    main()

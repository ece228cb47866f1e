"""How closely the clinical measures agree with Praat's over the same whole files.

    python -m benchmarks.agreement ../shared/corpora/svd/voice ../shared/corpora/pvqd/voice

Files are taken in a fixed shuffled order. The even ones were used in developing the measures, so the odd
ones are reported unless `--half development` is given.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
import parselmouth
from scipy.stats import spearmanr

from benchmarks.praat import praat_measures
from voxscreen.acoustics.extraction import extract

NAMES = ("f0_hz", "jitter_local_pct", "shimmer_local_pct", "hnr_db", "cpps_db")


def own_measures(data):
    measures = extract(data, "voice").measures
    return {name: getattr(measures, name, None) for name in NAMES}


def agreement(ours, theirs):
    """From two lists of measures. A file with an F0 from only one side counts as a disagreement."""
    a, b = ({name: np.array([row[name] for row in rows], float) for name in NAMES} for rows in (ours, theirs))
    return {
        "f0_within_1_pct": np.isclose(a["f0_hz"], b["f0_hz"], rtol=0.01, equal_nan=True).mean(),
        **{
            f"{name}_rank_correlation": spearmanr(a[name], b[name], nan_policy="omit").statistic
            for name in ("jitter_local_pct", "shimmer_local_pct")
        },
        **{
            f"{name}_median_difference": np.nanmedian(abs(a[name] - b[name]))
            for name in ("hnr_db", "cpps_db")
        },
    }


def chosen_files(folder, half, most):
    files = sorted(path for path in folder.iterdir() if path.suffix in (".flac", ".wav"))
    random.Random(0).shuffle(files)
    return files[("development", "report").index(half) :: 2][:most]


def cached_praat_measures(path, cache):
    if cache is None:
        return praat_measures(parselmouth.Sound(str(path)))
    entry = cache / f"{path.name}.json"
    if not entry.exists():
        cache.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps(cached_praat_measures(path, None)))
    return json.loads(entry.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--half", choices=("report", "development"), default="report")
    parser.add_argument("--most", type=int, default=150, help="files from each folder")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep Praat's results")
    options = parser.parse_args()
    for folder in options.folders:
        files = chosen_files(folder, options.half, options.most)
        ours = [own_measures(path.read_bytes()) for path in files]
        theirs = [cached_praat_measures(path, options.cache) for path in files]
        print(f"{folder}: {len(files)} files")
        for name, value in agreement(ours, theirs).items():
            print(f"  {name:40}{value:.3f}")


if __name__ == "__main__":
    main()

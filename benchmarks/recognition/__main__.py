"""Refits `acoustics/quality/recognition.npz`, and prints how often each kind of sound needs a retake.

    python -m benchmarks.recognition ../shared/corpora

Each quarter of the speakers, and of the kinds of everyday sound, is judged by networks fitted on the rest.
The networks that are written are the mean of those four. It needs the `train` extra, and about six minutes.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.recognition.examples import FOLDS, examples
from benchmarks.recognition.fitting import fit, mean_of
from voxscreen.acoustics.measures.vowel_detection import find_vowel
from voxscreen.acoustics.quality.checks import plain_fault
from voxscreen.acoustics.quality.phonation import is_deliberate_whisper
from voxscreen.acoustics.quality.recognition import (
    FAULTS,
    OPEN_TO_REVIEW,
    SUSPICIONS,
    WEIGHTS,
    recognised_fault,
)
from voxscreen.acoustics.quality.traits import traits


class Row(NamedTuple):
    kind: str
    group: str
    fold: int
    plain_fault: str | None
    traits: dict | None
    whispered: bool = False


def rows_of(corpora):
    for example in examples(corpora):
        if segment := find_vowel(np.asarray(example.samples, np.float32), example.rate_hz):
            fault = plain_fault(segment)
            heard = None if fault in ("too_short", "no_vowel") else traits(segment.vowel, segment.stretch)
            yield Row(example.kind, example.group, example.fold, fault, heard, is_deliberate_whisper(segment))


def fit_folds(rows):
    return [
        {name: fit(name, [r for r in rows if r.fold != fold]) for name in FAULTS} for fold in range(FOLDS)
    ]


def print_rates(rows, networks):
    groups = defaultdict(list)
    for row in rows:
        fault = row.plain_fault
        if fault in OPEN_TO_REVIEW:
            fault = recognised_fault(fault, row.traits, networks[row.fold])
        if fault == "not_a_voice" and row.whispered:
            fault = None
        doubted = fault in SUSPICIONS
        groups[row.kind, row.group].append(
            (fault is not None and not doubted, doubted, row.plain_fault is not None, fault == row.kind)
        )
    print(f"{'':48}{'files':>6}{'retake':>8}{'doubted':>8}{'by rule':>8}{'named':>8}")
    for (kind, group), found in sorted(groups.items()):
        print(f"{kind:14}{group:34}{len(found):6}" + "".join(f"{s:8.1%}" for s in np.mean(found, axis=0)))


def write(networks):
    arrays = {}
    for name in FAULTS:
        network = mean_of([fitted[name] for fitted in networks])
        arrays |= {f"{name}.hidden": network.hidden, f"{name}.output": network.output}
    np.savez(WEIGHTS, **{name: array.astype(np.float32) for name, array in arrays.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder that holds each corpus, and `sounds`")
    rows = list(rows_of(parser.parse_args().corpora))
    networks = fit_folds(rows)
    print_rates(rows, networks)
    write(networks)


if __name__ == "__main__":
    main()

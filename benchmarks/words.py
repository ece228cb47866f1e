"""Whether the speech's score hangs on the words: it is fitted on some sentences, and tested on others.

    python -m benchmarks.words ../shared/corpora

Every fit has `svd` and the first half of each `pvqd` reading. Held-out speakers are scored on both halves.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.encoder.weights import load_encoder
from voxscreen.acoustics.speech.checks import best_side
from voxscreen.acoustics.speech.descriptors import describe_pieces
from voxscreen.acoustics.speech.extraction import speech_features
from voxscreen.training.dataset import Example
from voxscreen.training.fitting.combinations import combination
from voxscreen.training.fitting.speech import fit_speech
from voxscreen.training.fitting.weighting import fold_numbers, labels
from voxscreen.training.manifests.reading import read_manifests
from voxscreen.training.metrics import auc

FOLDS = 5


def halves(entry):
    """The features of the first half and of the last. Both are the whole for `svd`, and None for a retake."""
    checked = best_side(decode(entry.speech.read_bytes()))
    whole = speech_features(checked)
    if not whole.usable or entry.corpus != "pvqd":
        return (whole, whole) if whole.usable else None
    pieces = describe_pieces(load_encoder(), checked.speech)
    count = len(next(iter(pieces.values()))) // 2
    return tuple(
        replace(whole, arrays=whole.arrays | {name: rows[part].mean(axis=0) for name, rows in pieces.items()})
        for part in (slice(count), slice(-count, None))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    entries = read_manifests([corpora / "svd", corpora / "pvqd"])
    read = {entry: found for entry in entries if entry.speech and (found := halves(entry))}
    fold_of, scores, outcomes = dict(zip(read, fold_numbers(list(read), FOLDS, seed=0), strict=True)), {}, []
    for fold in range(FOLDS):
        fitted = fit_speech([Example(e, {"speech": read[e][0]}) for e in read if fold_of[e] != fold], {})
        thresholds = combination(("speech",), fitted.alone).thresholds
        for entry in (e for e in read if fold_of[e] == fold and e.corpus == "pvqd"):
            scores[entry] = [fitted.model.score(half).probability for half in read[entry]]
            outcomes.append(set(map(thresholds.outcome, scores[entry])))
    same, other = np.array(list(scores.values())).T
    sick = labels(list(scores))
    print(f"AUC on the sentences of the fit {auc(sick, same):.3f}, and on the others {auc(sick, other):.3f}")
    print(f"Mean change {np.mean(other - same):+.3f}, and {np.abs(other - same).mean():.3f} either way")
    print(f"Opposite verdicts: {outcomes.count({'healthy', 'pathological'})} of {len(outcomes)}")


if __name__ == "__main__":
    main()

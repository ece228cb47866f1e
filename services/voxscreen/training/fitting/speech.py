"""Fits the speech's regressors, and their blend with the vowel."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.screening.kernel_ridge import logistic
from voxscreen.screening.linear import Linear
from voxscreen.screening.speech import EVEN, Blend, SpeechModel, log_odds
from voxscreen.training.dataset import Example
from voxscreen.training.fitting.channel import FEWEST_SPEAKERS, INNER_FOLDS
from voxscreen.training.fitting.kernel_ridge import Copy
from voxscreen.training.fitting.linear import LinearDesign
from voxscreen.training.fitting.published import fit_mixtures, fit_nearest_mean
from voxscreen.training.fitting.thresholds import calibrate
from voxscreen.training.fitting.weighting import balanced_weights, fold_numbers, labels, speaker_count
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.speech_copies import is_encoded

_RIDGE = 0.7
# An encoder hears age, and the corpora's patients are far older than their healthy speakers.
_AGE_BALANCE = 0.7
# How hard a degraded copy's score is tied to its original's. Harder ties cost accuracy on clean audio.
_TIES = {
    "room_near": 0.8,
    "room_far": 0.8,
    "webrtc": 0.5,
    "rnnoise": 0.5,
    "noise": 0.8,
    "narrowband": 1,
    "telephone": 1,
}
_OTHER_TIE = 0.25
# With this many speakers in the smaller class, the fitted share counts as much as an even one.
_HALF_TRUSTED_SPEAKERS = 30


@dataclass(frozen=True)
class FittedSpeech:
    """The probabilities come from regressors that never saw the speaker."""

    model: SpeechModel
    alone: Mapping[Entry, float]
    with_vowel: Mapping[Entry, float]


def is_wide(features: ChannelFeatures) -> bool:
    return features.bandwidth_hz >= NARROW_BAND_BELOW_HZ


def fit_speech(examples: Sequence[Example], vowels: Mapping[Entry, float]) -> FittedSpeech:
    """Every example must have encoded speech. `vowels` are held-out probabilities. EGG gets no weight."""
    recordings, entries = [e.features["speech"] for e in examples], [e.entry for e in examples]
    (wide, as_wide), (narrow, as_narrow) = (_fit_regressor(examples, wide=wide) for wide in (True, False))
    held_out = np.where(list(map(is_wide, recordings)), as_wide, as_narrow)
    alone = dict(zip(entries, held_out.tolist(), strict=True))
    both = [entry for entry in entries if entry in vowels]
    pairs = np.array([(vowels[entry], alone[entry]) for entry in both]).reshape(-1, 2)
    blend = _fit_blend(pairs, both)
    model = SpeechModel(
        wide=wide,
        narrow=narrow,
        mixtures=fit_mixtures([features.block("glcm") for features in recordings], labels(entries)),
        csd=fit_nearest_mean([features.block("csd_screen") for features in recordings], labels(entries)),
        with_vowel=blend,
        egg_weight=0.0,
        egg_weight_with_vowel=0.0,
    )
    return FittedSpeech(model, alone, dict(zip(both, blend.probability(*pairs.T).tolist(), strict=True)))


def speech_copies(examples: Sequence[Example], *, wide: bool) -> list[Copy]:
    return [
        Copy(index, features, _TIES.get(name, _OTHER_TIE))
        for index, example in enumerate(examples)
        for name, features in example.speech_variants.items()
        if is_encoded(features) and (is_wide(features) or not wide)
    ]


def _fit_regressor(examples: Sequence[Example], *, wide: bool) -> tuple[Linear, Values]:
    """The calibrated regressor, and each example's probability out of fold."""
    entries = [example.entry for example in examples]
    recordings = [example.features["speech"] for example in examples]
    regressor, scores = LinearDesign.of(blocks.SPEECH, recordings, speech_copies(examples, wide=wide)).fit(
        2.0 * labels(entries)[:, None] - 1,
        _weights(entries),
        fold_numbers(entries, INNER_FOLDS, seed=0),
        ridge=_RIDGE,
    )
    slope, offset = calibrate(scores[:, 0], entries)
    calibrated = replace(
        regressor,
        coefficients=slope * regressor.coefficients,
        intercepts=slope * regressor.intercepts + offset,
    )
    return calibrated, logistic(slope * scores[:, 0] + offset)


def _weights(entries: Sequence[Entry]) -> Values:
    """A corpus counts as the root of its size: a small one is still another clinic, and other words."""
    sizes = Counter(entry.corpus for entry in entries)
    weights = balanced_weights(entries, age_balance=_AGE_BALANCE) * [sizes[e.corpus] ** -0.5 for e in entries]
    return np.asarray(weights / weights.mean())


def _fit_blend(pairs: Values, entries: Sequence[Entry]) -> Blend:
    """Fitted at equal priors on those who have both, so that having speech says nothing of the class."""
    speakers = min(speaker_count(entries, True), speaker_count(entries, False))
    if speakers < FEWEST_SPEAKERS:
        return EVEN
    scores, weights = log_odds(pairs), balanced_weights(entries, age_balance=_AGE_BALANCE)
    slopes = LogisticRegression().fit(scores, labels(entries), sample_weight=weights).coef_[0].clip(1e-6)
    trust = speakers / (speakers + _HALF_TRUSTED_SPEAKERS)
    share = round(float(trust * slopes[1] / slopes.sum() + (1 - trust) * EVEN.speech_share), 2)
    return Blend(share, *calibrate(scores @ [1 - share, share], entries))

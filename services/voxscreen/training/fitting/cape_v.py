"""Fits the CAPE-V estimates, and reads their intervals from the errors on held-out speakers."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import nnls

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import Values
from voxscreen.results.measures import Channel
from voxscreen.screening.cape_v import RATED, SCALES, CapeVModel, stretched
from voxscreen.screening.linear import Linear
from voxscreen.training.dataset import Example
from voxscreen.training.fitting.channel import INNER_FOLDS, degraded_copies
from voxscreen.training.fitting.kernel_ridge import Copy
from voxscreen.training.fitting.linear import LinearDesign
from voxscreen.training.fitting.speech import is_wide, speech_copies
from voxscreen.training.fitting.weighting import fold_numbers, speaker_count, speaker_weights
from voxscreen.training.manifests.entries import Entry

_FEWEST_RATED_SPEAKERS = 30
_COVERAGE = 0.9
# Below this correlation, an estimate's errors are larger than those of always guessing the mean.
_LEAST_CORRELATION = 0.5
# A hundred ratings cannot support every descriptor. These are what a listener hears as rough or breathy.
_VOWEL_INPUTS = (
    *(blocks.MEASURES, blocks.CPPS, "low.periodicity", "low.tremor", "low.clarity", "low.skirts"),
    *("low.first_level_change", "low.pulse_spread", "high.spectrum", "high.levels"),
)
_SPEECH_INPUTS = tuple(name for name in blocks.SPEECH if name.endswith(".mean"))
_RIDGE = {"voice": 1.0, "speech": 0.15}

# For each scale, the estimate of each recording that is rated on it.
_HeldOut = list[Mapping[Entry, float]]


def fit_cape_v(voices: Sequence[Example], readings: Sequence[Example]) -> CapeVModel | None:
    """From examples that have a usable vowel, and those that have encoded speech."""
    voice, of_voice = _fit_regressor(voices, "voice", _VOWEL_INPUTS, degraded_copies)
    speech, of_speech = _fit_regressor(readings, "speech", _SPEECH_INPUTS, speech_copies)
    weights, offsets = np.zeros((len(RATED), len(SCALES), 2)), np.full((len(RATED), len(SCALES), 3), np.nan)
    for row, channels in enumerate(RATED):
        for column, scale in enumerate(SCALES):
            parts = [{"voice": of_voice, "speech": of_speech}[channel][column] for channel in channels]
            entries = [entry for entry in parts[0] if entry in parts[-1]]
            if speaker_count(entries) >= _FEWEST_RATED_SPEAKERS:
                estimates = np.array([[part[entry] for part in parts] for entry in entries])
                own, offsets[row, column] = _calibrate(estimates, _rated(entries, scale))
                weights[row, column, list(map(RATED[-1].index, channels))] = own
    return None if np.isnan(offsets).all() else CapeVModel(voice, speech, weights, offsets)


def _rated(entries: Sequence[Entry], scale: str) -> Values:
    return stretched(np.array([getattr(entry, scale) for entry in entries], float))


def _fit_regressor(
    examples: Sequence[Example], channel: Channel, inputs: Sequence[str], copies: Callable[..., list[Copy]]
) -> tuple[Linear | None, _HeldOut]:
    held_out: _HeldOut = [{} for _ in SCALES]
    rated = [
        example
        for example in examples
        if is_wide(example.features[channel]) and any(getattr(example.entry, s) is not None for s in SCALES)
    ]
    entries = [example.entry for example in rated]
    if speaker_count(entries) < _FEWEST_RATED_SPEAKERS:
        return None, held_out
    design = LinearDesign.of(inputs, [e.features[channel] for e in rated], copies(rated, wide=True))
    folds, fitted = fold_numbers(entries, INNER_FOLDS, seed=0), []
    for column, scale in enumerate(SCALES):
        targets = _rated(entries, scale)
        known = ~np.isnan(targets)
        # A recording that lacks this rating keeps its row, and next to no weight.
        weights = np.where(known, speaker_weights(entries), 1e-9)
        regressor, estimates = design.fit(
            np.nan_to_num(targets)[:, None], weights, folds, ridge=_RIDGE[channel]
        )
        held_out[column] = {entries[index]: estimates[index, 0] for index in np.flatnonzero(known).tolist()}
        fitted.append(regressor)
    coefficients, intercepts = (
        np.vstack([r.coefficients for r in fitted]),
        np.hstack([r.intercepts for r in fitted]),
    )
    return Linear(design.inputs, design.scaling, coefficients, intercepts), held_out


def _calibrate(estimates: Values, rated: Values) -> tuple[Values, Values]:
    """The weights of (recordings, channels), and the offsets to the estimate and to its interval's ends."""
    weights = nnls(estimates - estimates.mean(axis=0), rated - rated.mean())[0]
    spread = (estimates @ weights).std()
    if spread <= _LEAST_CORRELATION * rated.std():
        return 0 * weights, np.full(3, np.nan)
    # Least squares draws every estimate towards the mean, so that a severe voice reads as moderate.
    weights *= rated.std() / spread
    errors = rated - estimates @ weights
    # The conformal rank: a new speaker's error is as likely as any of these to be the largest.
    rank = min(math.ceil(_COVERAGE * (len(errors) + 1)), len(errors))
    reach = np.sort(np.abs(errors - errors.mean()))[rank - 1]
    return weights, errors.mean() + np.array([0, -reach, reach])

"""Calibration, thresholds and EGG's weight, each from scores that were made out of fold."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from voxscreen.acoustics.framing import Values
from voxscreen.report import DECIMALS, Thresholds
from voxscreen.screening.entries import Entry
from voxscreen.screening.metrics import auc
from voxscreen.screening.weighting import balanced_weights, labels, speaker_count

OLDER_FROM_YEARS = 45

_MOST_MISSED = 0.10
_MOST_FALSE_ALARMS = 0.10
_MOST_OLDER_FALSE_ALARMS = 0.15
_FEWEST_OLDER_SPEAKERS = 10
# The limits must hold on new speakers, so each rate is set this many standard errors inside its limit.
_MARGIN_ERRORS = 1.0
# With this many speakers in its smaller class, EGG gets half the weight that its AUC would earn.
_HALF_TRUSTED_SPEAKERS = 30
_NEVER = 1.01


def calibrate(scores: Values, entries: Sequence[Entry]) -> tuple[float, float]:
    """The slope and offset from scores to log odds at equal priors. Few speakers give a gentle slope."""
    weights = balanced_weights(entries)
    weights *= speaker_count(entries) / weights.sum()
    spread = float(scores.std()) + 1e-9
    fitted = LogisticRegression(C=1.0).fit(scores[:, None] / spread, labels(entries), sample_weight=weights)
    slope = float(fitted.coef_[0, 0]) / spread
    # Scores that rank the classes the wrong way round are noise, and must not be turned over.
    return (slope, float(fitted.intercept_[0])) if slope > 0 else (0.0, 0.0)


def choose_thresholds(probabilities: Values, entries: Sequence[Entry]) -> Thresholds:
    """With too few speakers to keep a limit, the outcome that it guards is never given."""
    sick = labels(entries)
    older = ~sick & np.array([(entry.age or 0) >= OLDER_FROM_YEARS for entry in entries])
    speakers = np.array([entry.speaker for entry in entries])
    healthy_below = -_exceeded_at_most(-probabilities[sick], speakers[sick], _MOST_MISSED, never=0.0)
    pathological_from = _exceeded_at_most(probabilities[~sick], speakers[~sick], _MOST_FALSE_ALARMS, _NEVER)
    if len(set(speakers[older])) >= _FEWEST_OLDER_SPEAKERS:
        for_older = _exceeded_at_most(probabilities[older], speakers[older], _MOST_OLDER_FALSE_ALARMS, _NEVER)
        pathological_from = max(pathological_from, for_older)
    # However well the classes separate, a voice that is more likely sick is not called healthy.
    return Thresholds(
        healthy_below=min(abs(healthy_below), 0.5), pathological_from=max(pathological_from, 0.5)
    )


def _exceeded_at_most(values: Values, speakers: np.ndarray, limit: float, never: float) -> float:
    rate = limit - _MARGIN_ERRORS * math.sqrt(limit * (1 - limit) / len(set(speakers)))
    if rate <= 0:
        return never
    return math.ceil(np.quantile(values, 1 - rate, method="higher") * 10**DECIMALS + 0.5) / 10**DECIMALS


def choose_egg_weight(voice: Values, egg: Values, entries: Sequence[Entry], thresholds: Thresholds) -> float:
    """From the probabilities of the recordings that have both channels.

    EGG gets its share of the two channels' skill, discounted for how few speakers show it. The weight is
    then lowered until fusing does not lower the AUC.
    """
    sick = labels(entries)
    speakers = min(speaker_count(entries, True), speaker_count(entries, False))
    if not speakers:
        return 0.0
    voice_auc = auc(sick, voice)
    voice_skill, egg_skill = max(voice_auc - 0.5, 0.05), max(auc(sick, egg) - 0.5, 0.0)
    trust = speakers / (speakers + _HALF_TRUSTED_SPEAKERS)
    earned = trust * egg_skill / (egg_skill + voice_skill)
    if speakers < _HALF_TRUSTED_SPEAKERS:
        # Too light to carry a voice's score across the borderline, from one verdict to the other.
        low, high = thresholds.healthy_below, thresholds.pathological_from
        earned = min(earned, 0.99 * (high - low) / max(high, 1 - low))
    weights = (np.floor(np.linspace(earned, 0, 11) * 100) / 100).tolist()
    return float(next(w for w in weights if auc(sick, (1 - w) * voice + w * egg) >= voice_auc))

"""Calibration, thresholds and EGG's weight, each from scores that were made out of fold."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats.mstats import hdquantiles
from sklearn.linear_model import LogisticRegression

from voxscreen.acoustics.audio.framing import Values
from voxscreen.errors import ModelError
from voxscreen.results.measures import Channel
from voxscreen.results.report import DECIMALS, Thresholds
from voxscreen.training.fitting.weighting import balanced_weights, labels, speaker_count
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.metrics import auc

OLDER_FROM_YEARS = 45


class _Limit(NamedTuple):
    rate: float
    margin_errors: float
    """How many standard errors inside the limit to aim, so that it holds on new speakers too."""


class Limits(NamedTuple):
    missed: _Limit
    false_alarms: _Limit
    older_false_alarms: _Limit


# Margins are paid for in borderline outcomes, which may not pass 40% for a vowel. Older healthy speakers are
# so few that any margin for them would cost several points of that.
VOWEL_LIMITS = Limits(_Limit(0.10, 0.25), _Limit(0.10, 1.0), _Limit(0.15, 0.0))
SPEECH_LIMITS = Limits(_Limit(0.08, 0.0), _Limit(0.08, 0.0), _Limit(0.20, 0.25))
_FEWEST_OLDER_SPEAKERS = 10
# With fewer in a class the evidence is thin, and every limit gets a whole standard error.
_AMPLE_SPEAKERS = 100
# With this many speakers in its smaller class, EGG gets half the weight that its AUC would earn.
_HALF_TRUSTED_SPEAKERS = 30
_NEVER = 1.01


def limits_for(
    channels: Collection[Channel], missed: float | None = None, false_alarms: float | None = None
) -> Limits:
    """The usual ones, but for any rate that a clinic has chosen. That is a ceiling, so it gets a margin."""
    if wrong := [rate for rate in (missed, false_alarms) if rate is not None and not 0 < rate < 0.5]:
        raise ModelError(
            f"An error rate is a share above 0 and below 0.5, such as 0.05, and not {wrong[0]:g}."
        )
    usual = SPEECH_LIMITS if "speech" in channels else VOWEL_LIMITS
    older = usual.older_false_alarms
    return Limits(
        _Limit(missed, 1.0) if missed else usual.missed,
        _Limit(false_alarms, 1.0) if false_alarms else usual.false_alarms,
        # Older voices are always flagged more often, so their limit must not become the tighter one.
        older._replace(rate=max(older.rate, 1.5 * (false_alarms or 0))),
    )


def calibrate(scores: Values, entries: Sequence[Entry]) -> tuple[float, float]:
    """The slope and offset from scores to log odds at equal priors. Few speakers give a gentle slope."""
    weights = balanced_weights(entries)
    weights *= speaker_count(entries) / weights.sum()
    spread = float(scores.std()) + 1e-9
    fitted = LogisticRegression(C=1.0).fit(scores[:, None] / spread, labels(entries), sample_weight=weights)
    slope = float(fitted.coef_[0, 0]) / spread
    # Scores that rank the classes the wrong way round are noise, and must not be turned over.
    return (slope, float(fitted.intercept_[0])) if slope > 0 else (0.0, 0.0)


def choose_thresholds(
    probabilities: Values, entries: Sequence[Entry], limits: Limits = VOWEL_LIMITS
) -> Thresholds:
    """With too few speakers to keep a limit, the outcome that it guards is never given."""
    sick = labels(entries)
    older = ~sick & np.array([(entry.age or 0) >= OLDER_FROM_YEARS for entry in entries])
    speakers = np.array([entry.speaker for entry in entries])
    least_margin = (
        0.0 if min(speaker_count(entries, True), speaker_count(entries, False)) >= _AMPLE_SPEAKERS else 1.0
    )

    def rarely_exceeded(values: Values, group: NDArray[np.bool_], limit: _Limit, never: float) -> float:
        count = len(set(speakers[group]))
        errors = max(limit.margin_errors, least_margin)
        rate = limit.rate - errors * math.sqrt(limit.rate * (1 - limit.rate) / count)
        if rate <= 0:
            return never
        # Harrell and Davis's quantile averages over neighbours, so no one speaker sets a threshold.
        smoothed = hdquantiles(values[group], [1 - rate])[0]
        edge = max(smoothed, np.quantile(values[group], 1 - limit.rate, method="inverted_cdf"))
        return float(math.ceil(edge * 10**DECIMALS + 0.5) / 10**DECIMALS)

    healthy_below = max(0.0, -rarely_exceeded(-probabilities, sick, limits.missed, never=0.0))
    pathological_from = rarely_exceeded(probabilities, ~sick, limits.false_alarms, _NEVER)
    if len(set(speakers[older])) >= _FEWEST_OLDER_SPEAKERS:
        for_older = rarely_exceeded(probabilities, older, limits.older_false_alarms, _NEVER)
        pathological_from = max(pathological_from, for_older)
    # However well the classes separate, a voice that is more likely sick is not called healthy.
    return Thresholds(healthy_below=min(healthy_below, 0.5), pathological_from=max(pathological_from, 0.5))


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

"""One result from the several tries at the vowel that a recording may hold."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from voxscreen.results.measures import EggMeasures, VoiceMeasures
from voxscreen.results.report import DECIMALS, Attempt, ChannelResult, Thresholds

Measures = TypeVar("Measures", VoiceMeasures, EggMeasures)

# The model reads no more of a vowel than this, so a longer one is no more certain.
_FULL_WEIGHT_S = 3.0
_GREATEST = ("phonation_s", "voice_breaks", "signal_type")


def combined(
    results: Sequence[ChannelResult], spans_s: Sequence[tuple[float, float]], thresholds: Thresholds
) -> ChannelResult:
    """The mean of the tries that have a score, which the first must have, weighted by their lengths.

    A disorder can come and go, so one pathological try keeps the whole from being called healthy.
    """
    attempts = [
        Attempt(
            start_s=round(start_s, 2),
            end_s=round(end_s, 2),
            probability=result.score.probability if result.score else None,
            outcome=thresholds.outcome(result.score.probability) if result.score else "retake",
        )
        for result, (start_s, end_s) in zip(results, spans_s, strict=True)
    ]
    scores = [result.score for result in results if result.score]
    weights = [min(a.end_s - a.start_s, _FULL_WEIGHT_S) for a in attempts if a.probability is not None]
    means = {
        name: round(float(np.average([getattr(score, name) for score in scores], weights=weights)), DECIMALS)
        for name in ("probability", "glcm_probability", "csd_probability")
    }
    if any(attempt.outcome == "pathological" for attempt in attempts):
        means["probability"] = max(means["probability"], thresholds.healthy_below)
    drivers = {
        name: round(float(np.average([score.drivers[name] for score in scores], weights=weights)), 2)
        for name in scores[0].drivers
    }
    in_order = tuple(sorted(attempts, key=lambda attempt: attempt.start_s))
    return results[0].model_copy(
        update={
            "score": scores[0].model_copy(update=means | {"attempts": in_order, "drivers": drivers}),
            "voice_measures": _pooled([r.voice_measures for r in results if r.voice_measures]),
            "egg_measures": _pooled([r.egg_measures for r in results if r.egg_measures]),
            "ratings": tuple(np.mean([r.ratings for r in results if r.ratings] or [()], axis=0).tolist()),
            "problems": tuple(dict.fromkeys(p for r in results if r.score for p in r.problems)),
        }
    )


def _pooled(tries: Sequence[Measures]) -> Measures | None:
    """Means, as a clinic takes them over trials. What is unreliable in one try is unreliable in the mean."""
    if not tries:
        return None
    pooled: dict[str, Any] = {}
    for name in type(tries[0]).model_fields:
        values = [value for measures in tries if (value := getattr(measures, name)) is not None]
        if name == "unreliable":
            pooled[name] = tuple(dict.fromkeys(measure for names in values for measure in names))
        elif values:
            pooled[name] = max(values) if name in _GREATEST else float(np.mean(values))
    return tries[0].model_copy(update=pooled)

"""From the channels' scores to one decision.

The vowel and the speech are blended in log odds, and an EGG joins them by the Bayesian sum rule.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from voxscreen.results.measures import CHANNELS, INCONCLUSIVE, PARTNERS, Channel, Indices, problem
from voxscreen.results.report import (
    DECIMALS,
    UNDECIDED,
    CapeV,
    ChannelResult,
    ChannelScore,
    Outcome,
    Report,
    Scores,
    Thresholds,
)
from voxscreen.screening.model import Model
from voxscreen.screening.scoring import is_aperiodic
from voxscreen.screening.speech import EVEN


def fuse(model: Model, results: Mapping[Channel, ChannelResult]) -> Report:
    """A channel that has no score adds its measures and problems, and leaves the others to decide."""
    results = _without_the_egg_of_talk(results)
    given = [results[channel] for channel in CHANNELS if channel in results]
    voice = results.get("voice")
    problems = tuple(found for result in given for found in result.problems)
    scored = {result.channel: result.score for result in given if result.score}
    doubted = {found.channel for found in problems if found.code in INCONCLUSIVE}
    if "speech" in scored and "speech" not in doubted:
        # Speech is a whole screening, so a recording that gives no definite outcome need not hold it up.
        scored = {channel: score for channel, score in scored.items() if channel not in doubted}

    probability: float | None = None
    outcome: Outcome = "retake"
    weights: Mapping[Channel, float] = {}
    curve = model.curve(scored)
    if scored:
        probability, weights = joint(model, {c: score.probability for c, score in scored.items()})
        thresholds = _thresholds(model, scored)
        if curve:
            probability = curve.apply(probability)
        scored = {channel: _restated(model, channel, score) for channel, score in scored.items()}
        at_times = any(a.outcome == "pathological" for score in scored.values() for a in score.attempts)
        if at_times or any(is_aperiodic(results[channel].measures) for channel in scored):
            probability = max(probability, thresholds.healthy_below)
        outcome = "borderline" if doubted & scored.keys() else thresholds.outcome(probability)
    elif given and not any(result.needs_retake for result in given):
        # Recording again would not help, so it is left to a clinician.
        outcome = "borderline"
        problems += (problem("phonation", "only_timed"),) if list(results) == ["phonation"] else ()
    measures: dict[str, Any] = {"voice_measures": None, "egg_measures": None}
    return Report(
        outcome=outcome,
        probability=probability,
        rescaling=curve.rescaling if curve else None,
        scores=Scores(**{c: score.model_copy(update={"weight": weights[c]}) for c, score in scored.items()}),
        **measures | {f"{result.channel}_measures": result.measures for result in given},
        indices=_indices(results),
        cape_v=_cape_v(model, [results[channel] for channel in scored if channel not in doubted]),
        subtype=voice.subtype if voice and outcome == "pathological" else None,
        problems=problems,
        model_version=model.version,
    )


def joint(model: Model, scores: Mapping[Channel, float]) -> tuple[float, Mapping[Channel, float]]:
    """The probability as fitted, and each channel's share in it."""
    shares: dict[Channel, float] = {channel: 1.0 for channel in scores if channel != "egg"}
    if not shares:
        return scores["egg"], {"egg": 1.0}
    probability, egg_weight = scores[next(iter(shares))], model.egg_weight
    if len(shares) > 1:
        blend = model.speech.with_vowel if model.speech else EVEN
        probability = float(blend.probability(scores["voice"], scores["speech"]))
        shares = {"voice": 1 - blend.speech_share, "speech": blend.speech_share}
    if "egg" in scores:
        if "speech" in scores and model.speech:
            egg_weight = model.speech.egg_weight_with_vowel if "voice" in scores else model.speech.egg_weight
        probability = (1 - egg_weight) * probability + egg_weight * scores["egg"]
        shares = {channel: (1 - egg_weight) * share for channel, share in shares.items()}
        shares["egg"] = egg_weight
    return round(probability, DECIMALS), {
        channel: round(share, DECIMALS) for channel, share in shares.items()
    }


def _restated(model: Model, channel: Channel, score: ChannelScore) -> ChannelScore:
    curve = model.curve([channel])
    return curve.restate(score, _thresholds(model, [channel])) if curve else score


def _thresholds(model: Model, channels: Collection[Channel]) -> Thresholds:
    if "speech" in channels or model.curve(channels):
        return model.facts.for_channels(channels).thresholds
    if len(channels) > 1:
        return model.fused_thresholds
    alone = model.channel(*channels)
    return alone.thresholds if alone else UNDECIDED


def _cape_v(model: Model, results: Sequence[ChannelResult]) -> CapeV | None:
    """What another model made of a recording is on another scale."""
    ratings = {result.channel: result.ratings for result in results if result.model_version == model.version}
    return model.cape_v.estimates(ratings) if model.cape_v else None


def _indices(results: Mapping[Channel, ChannelResult]) -> Indices | None:
    """They come with whichever of the vowel and the speech was extracted later."""
    pair = [results[channel] for channel in PARTNERS if channel in results]
    if len(pair) < len(PARTNERS) or any(result.needs_retake for result in pair):
        return None
    return next((result.indices for result in pair if result.indices), None)


def _without_the_egg_of_talk(results: Mapping[Channel, ChannelResult]) -> Mapping[Channel, ChannelResult]:
    """Talk is plainer to a microphone than to an EGG, whose model would take it for an unsteady vowel."""
    voice, egg = results.get("voice"), results.get("egg")
    if not (voice and egg and egg.egg_measures and any(p.code == "no_vowel" for p in voice.problems)):
        return results
    unscored = {"score": None, "egg_measures": None, "problems": (problem("egg", "no_vowel"),)}
    return {**results, "egg": egg.model_copy(update=unscored)}

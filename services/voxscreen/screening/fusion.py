"""From the channels' scores to one decision, by the Bayesian sum rule."""

from collections.abc import Mapping
from typing import Any

from voxscreen.acoustics.quality import advice
from voxscreen.results.measures import CHANNELS, INCONCLUSIVE, PARTNERS, Channel, Indices, Problem
from voxscreen.results.report import DECIMALS, UNDECIDED, ChannelResult, Outcome, Report, Scores
from voxscreen.screening.model import Model
from voxscreen.screening.scoring import is_aperiodic

_ONLY_TIMED = Problem(
    channel="phonation",
    code="only_timed",
    message="The longest phonation is timed, and decides nothing. A decision needs the vowel or speech.",
)


def fuse(model: Model, results: Mapping[Channel, ChannelResult]) -> Report:
    """A channel that has no score adds its measures and problems, and leaves the others to decide."""
    results = _without_the_egg_of_talk(results)
    given = [results[channel] for channel in CHANNELS if channel in results]
    voice = results.get("voice")
    problems = tuple(problem for result in given for problem in result.problems)
    scored = {result.channel: result.score for result in given if result.score}
    if len(scored) == 2:
        weights = {"voice": round(1 - model.egg_weight, DECIMALS), "egg": model.egg_weight}
        thresholds = model.fused_thresholds
    else:
        weights = dict.fromkeys(CHANNELS, 1.0)
        alone = model.channel("egg" if "egg" in scored else "voice")
        thresholds = alone.thresholds if alone else UNDECIDED

    probability: float | None = None
    outcome: Outcome = "retake"
    if scored:
        probability = round(sum(weights[c] * score.probability for c, score in scored.items()), DECIMALS)
        at_times = any(a.outcome == "pathological" for score in scored.values() for a in score.attempts)
        if at_times or (voice and is_aperiodic(voice.voice_measures)):
            probability = max(probability, thresholds.healthy_below)
        doubted = any(problem.code in INCONCLUSIVE and problem.channel in scored for problem in problems)
        outcome = "borderline" if doubted else thresholds.outcome(probability)
    elif given and not any(result.needs_retake for result in given):
        # Recording again would not help, so it is left to a clinician.
        outcome = "borderline"
        problems += (_ONLY_TIMED,) if list(results) == ["phonation"] else ()
    measures: dict[str, Any] = {"voice_measures": None, "egg_measures": None}
    return Report(
        outcome=outcome,
        probability=probability,
        scores=Scores(**{c: score.model_copy(update={"weight": weights[c]}) for c, score in scored.items()}),
        **measures | {f"{result.channel}_measures": result.measures for result in given},
        indices=_indices(results),
        subtype=voice.subtype if voice and outcome == "pathological" else None,
        problems=problems,
        model_version=model.version,
    )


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
    unscored = {"score": None, "egg_measures": None, "problems": (advice.problem("egg", "no_vowel"),)}
    return {**results, "egg": egg.model_copy(update=unscored)}

"""From the channels' scores to one decision, by the Bayesian sum rule."""

from collections.abc import Mapping

from voxscreen.acoustics.quality import advice
from voxscreen.results.measures import CHANNELS, INCONCLUSIVE, Channel
from voxscreen.results.report import DECIMALS, ChannelResult, Outcome, Report, Scores, Thresholds
from voxscreen.screening.model import Model
from voxscreen.screening.scoring import is_aperiodic

# For an EGG that an earlier model scored, when the present one has no thresholds for it.
_UNDECIDED = Thresholds(healthy_below=0, pathological_from=2)


def fuse(model: Model, results: Mapping[Channel, ChannelResult]) -> Report:
    """A channel that needs a retake adds its problems and leaves the other to decide."""
    results = _without_the_egg_of_talk(results)
    voice, egg = results.get("voice"), results.get("egg")
    problems = tuple(problem for result in (voice, egg) if result for problem in result.problems)
    scored = {
        channel: score for channel in CHANNELS if channel in results and (score := results[channel].score)
    }
    if len(scored) == 2:
        weights = {"voice": round(1 - model.egg_weight, DECIMALS), "egg": model.egg_weight}
        thresholds = model.fused_thresholds
    else:
        weights = dict.fromkeys(CHANNELS, 1.0)
        alone = model.channel("egg" if "egg" in scored else "voice")
        thresholds = alone.thresholds if alone else _UNDECIDED

    probability: float | None = None
    outcome: Outcome = "retake"
    if scored:
        probability = round(sum(weights[c] * score.probability for c, score in scored.items()), DECIMALS)
        at_times = any(a.outcome == "pathological" for score in scored.values() for a in score.attempts)
        if at_times or (voice and is_aperiodic(voice.voice_measures)):
            probability = max(probability, thresholds.healthy_below)
        doubted = any(problem.code in INCONCLUSIVE and problem.channel in scored for problem in problems)
        outcome = "borderline" if doubted else thresholds.outcome(probability)
    return Report(
        outcome=outcome,
        probability=probability,
        scores=Scores(**{c: score.model_copy(update={"weight": weights[c]}) for c, score in scored.items()}),
        voice_measures=voice.voice_measures if voice else None,
        egg_measures=egg.egg_measures if egg else None,
        subtype=voice.subtype if voice and outcome == "pathological" else None,
        problems=problems,
        model_version=model.version,
    )


def _without_the_egg_of_talk(results: Mapping[Channel, ChannelResult]) -> Mapping[Channel, ChannelResult]:
    """Talk is plainer to a microphone than to an EGG, whose model would take it for an unsteady vowel."""
    voice, egg = results.get("voice"), results.get("egg")
    if not (voice and egg and egg.egg_measures and any(p.code == "no_vowel" for p in voice.problems)):
        return results
    unscored = {"score": None, "egg_measures": None, "problems": (advice.problem("egg", "no_vowel"),)}
    return {**results, "egg": egg.model_copy(update=unscored)}

"""From one channel's features to its probability of pathology."""

from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.results.measures import EggMeasures, Measures, SpeechMeasures, VoiceMeasures, problem
from voxscreen.results.report import DECIMALS, ChannelResult, ChannelScore, Subtype
from voxscreen.screening.attempts import combined
from voxscreen.screening.drivers import explained
from voxscreen.screening.kernel_ridge import logistic
from voxscreen.screening.model import Model, SubtypeModel


def score_channel(model: Model, features: ChannelFeatures) -> ChannelResult:
    """Raises ModelError when the features lack a block that the model reads."""
    if features.channel == "speech":
        return _score_speech(model, features)
    attempts = (features, *features.other_attempts)
    results = [_score_attempt(model, attempt) for attempt in attempts]
    fitted = model.channel(features.channel)
    if len(results) == 1 or fitted is None:
        return results[0]
    return combined(results, [attempt.span_s for attempt in attempts], fitted.thresholds)


def _measured(model: Model, features: ChannelFeatures) -> ChannelResult:
    """The result of a channel that needs a retake, or that this model cannot score."""
    fitted = model.speech if features.channel == "speech" else model.channel(features.channel)
    unfitted = features.usable and not fitted and features.channel in ("egg", "speech")
    why = problem(features.channel, f"no_{features.channel}_model") if unfitted else None
    return ChannelResult(
        channel=features.channel,
        model_version=model.version,
        score=None,
        indices=features.indices,
        problems=(*features.problems, why) if why else features.problems,
    ).model_copy(update={f"{features.channel}_measures": features.measures})


def _score_speech(model: Model, features: ChannelFeatures) -> ChannelResult:
    result = _measured(model, features)
    if not (model.speech and features.usable) or any(p.code == "no_encoder" for p in features.problems):
        return result
    score = model.speech.score(features)
    if is_aperiodic(features.measures):
        least = model.fitted_thresholds(["speech"]).healthy_below
        score = score.model_copy(update={"probability": max(score.probability, least)})
    return result.model_copy(update={"score": score, "ratings": _ratings(model, features)})


def _ratings(model: Model, features: ChannelFeatures) -> tuple[float, ...]:
    return model.cape_v.ratings(features) if model.cape_v else ()


def _severity(model: Model, features: ChannelFeatures, ratings: tuple[float, ...]) -> float | None:
    """Of the vowel alone."""
    if model.severity and is_wide_band(features):
        return round(min(max(model.severity.estimate(features), 0.0), 100.0), 1)
    found = model.cape_v.estimates({"voice": ratings}) if model.cape_v else None
    return found.severity.estimate if found and found.severity else None


def _score_attempt(model: Model, features: ChannelFeatures) -> ChannelResult:
    fitted, measures = model.channel(features.channel), features.measures
    if fitted is None or not features.usable:
        return _measured(model, features)

    regressor = fitted.wide if fitted.wide and is_wide_band(features) else fitted.narrow
    is_voice = features.channel == "voice"
    log_odds, drivers = explained(regressor, features) if is_voice else (regressor.estimate(features), {})
    probability = round(float(logistic(log_odds)), DECIMALS)
    ratings = _ratings(model, features)
    if isinstance(measures, VoiceMeasures):
        if is_aperiodic(measures):
            probability = max(probability, fitted.thresholds.healthy_below)
        measures = measures.model_copy(update={"cape_v_severity": _severity(model, features, ratings)})
    return ChannelResult(
        channel=features.channel,
        model_version=model.version,
        score=ChannelScore(
            probability=probability,
            weight=1.0,
            glcm_probability=round(fitted.mixtures.probability(features.block("glcm")), DECIMALS),
            csd_probability=round(fitted.csd.probability(features.block("csd_screen")), DECIMALS),
            drivers=drivers,
        ),
        voice_measures=measures if isinstance(measures, VoiceMeasures) else None,
        egg_measures=measures if isinstance(measures, EggMeasures) else None,
        subtype=_subtype(model.subtype, features) if model.subtype and is_voice else None,
        indices=features.indices,
        ratings=ratings,
        problems=features.problems,
        csd=tuple(features.block("csd_screen").tolist()),
    )


def is_wide_band(features: ChannelFeatures) -> bool:
    return features.channel == "voice" and features.bandwidth_hz >= NARROW_BAND_BELOW_HZ


def is_aperiodic(measures: Measures | None) -> bool:
    """Such a voice is never called healthy, even by a model that has seen none like it."""
    if isinstance(measures, SpeechMeasures):
        return measures.f0_hz is None
    return isinstance(measures, VoiceMeasures) and measures.signal_type == 3


def _subtype(fitted: SubtypeModel, features: ChannelFeatures) -> Subtype:
    is_nodules = fitted.edema_or_nodules.probability(features.block("csd_subtype")) > 0.5
    return Subtype(closer_to="nodules" if is_nodules else "edema", accuracy=fitted.accuracy)

"""Gives a fitted model a clinic's own calibration, thresholds and error rates, with no refitting."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxscreen.errors import ModelError
from voxscreen.results.measures import INCONCLUSIVE, VOWEL_CHANNELS
from voxscreen.results.minors import is_minor
from voxscreen.results.report import Combination
from voxscreen.screening.fusion import joint
from voxscreen.screening.model import Model
from voxscreen.screening.recalibration import Curve, Recalibration
from voxscreen.screening.speech import log_odds
from voxscreen.training.evaluation.cases import Case, Cases
from voxscreen.training.evaluation.tables import Table
from voxscreen.training.fitting.channel import INNER_FOLDS
from voxscreen.training.fitting.combinations import FEWEST_SPEAKERS_FOR_RATES, in_words
from voxscreen.training.fitting.thresholds import Limits, calibrate, choose_thresholds, limits_for
from voxscreen.training.fitting.weighting import fold_numbers, speaker_count
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.progress import Advance, Remark
from voxscreen.training.trial import tables
from voxscreen.training.trial.hearing import COMBINATIONS, Channels, Heard, as_cases, hear, named, unscored

# A threshold that no speaker is expected to pass rests on nothing.
_FEWEST_EXPECTED_ERRORS = 2
_UNMEASURED = "Not measured at this clinic. "


class Recalibrated(NamedTuple):
    model: Model
    table: Table


class _Sample(NamedTuple):
    """The recordings that have one combination of channels."""

    limits: Limits
    scored: Sequence[Heard]
    probabilities: Mapping[Entry, float]
    """As fitted, of those that can get a definite outcome."""


def recalibrate(
    entries: Sequence[Entry],
    model: Model,
    *,
    missed: float | None,
    false_alarms: float | None,
    advance: Advance,
    remark: Remark,
) -> Recalibrated:
    """Each combination of channels that has enough speakers. A rate of None is the one that `train` keeps."""
    limits = {channels: limits_for(channels, missed, false_alarms) for channels in COMBINATIONS}
    if shortfall := _shortfall(entries, limits[("voice",)]):
        raise ModelError(f"Recalibrating {shortfall}")
    heard = _fit_to_judge(hear(entries, [model], advance)[0], remark)
    samples, reasons = {}, []
    for channels in COMBINATIONS:
        sample = _sample(heard, model, channels, limits[channels])
        if reason := _shortfall(sample.probabilities, sample.limits) or _disorder(sample):
            reasons += [f"Recalibrating {named(channels)} {reason}"] if sample.scored else []
        else:
            samples[channels] = sample
    if not samples:
        none = "Recalibrating needs usable recordings of adults who are new to the model, and has none."
        raise ModelError(" ".join(reasons) or none)
    for reason in reasons:
        remark(f"{reason} It stays as it was.")
    # Patients are asked for both, so a clinic that has only vowels would otherwise expect its own rates.
    if model.speech and ("voice", "speech") not in samples and not model.curve(("voice", "speech")):
        remark("A sitting with the vowel and speech is not recalibrated, and keeps the rates that it had.")

    held_out = _cross_validated(model, samples)
    fitted = _fitted(model, samples, rates={c: _sentence(c, cases) for c, cases in held_out.items()})
    used = {each.entry: each.fingerprints for sample in samples.values() for each in sample.scored}
    earlier = [] if model.recalibrated_on is None else [model.recalibrated_on]
    fingerprints = np.unique(np.concatenate([*earlier, *used.values()]), axis=0)
    rows = {
        f"{named(channels)}: {when}": cases
        for channels, sample in samples.items()
        for when, cases in (
            ("before", as_cases(sample.scored, model, channels)),
            ("after", held_out[channels]),
        )
    }
    note = "Afterwards each speaker is judged by a calibration and thresholds that the others set."
    table = tables.parts("recalibration", "On these speakers, held out", note, "Recordings", rows)
    table = replace(
        table, columns=[column for column in table.columns if column.key not in ("auc", "retakes")]
    )
    return Recalibrated(replace(fitted, recalibrated_on=fingerprints).named_by_content(), table)


def _fit_to_judge(heard: Sequence[Heard], remark: Remark) -> list[Heard]:
    for each in heard:
        if each.error:
            remark(f"{each.entry.recording} is left out: {each.error}")
    for text in unscored(heard):
        remark(text)
    if known := {each.entry.speaker for each in heard if each.fitted_on}:
        remark(
            f"{len(known)} speakers are left out: the model was fitted on them, so their scores flatter it."
        )
    # In one order, whatever the manifest's, so that the same recordings give the same file.
    return [
        each
        for each in sorted(heard, key=lambda each: (each.entry.corpus, each.entry.recording))
        if each.entry.speaker not in known and each.entry.is_usual_vowel and not is_minor(each.entry.age)
    ]


def _sample(heard: Sequence[Heard], model: Model, channels: Channels, limits: Limits) -> _Sample:
    scored, probabilities = [], {}
    for each in heard:
        scores = {
            c: result.score.probability
            for c, result in each.results.items()
            if c in channels and result.score
        }
        if (
            len(scores) == len(channels)
            and (report := each.report(model, channels)).scores.channels == channels
        ):
            scored.append(each)
            if not any(problem.code in INCONCLUSIVE for problem in report.problems):
                probabilities[each.entry] = joint(model, scores)[0]
    return _Sample(limits, scored, probabilities)


def _shortfall(entries: Collection[Entry], limits: Limits) -> str | None:
    rates = limits.false_alarms.rate, limits.missed.rate
    needed = [max(FEWEST_SPEAKERS_FOR_RATES, math.ceil(_FEWEST_EXPECTED_ERRORS / rate)) for rate in rates]
    found = [speaker_count(list(entries), sick) for sick in (False, True)]
    if all(have >= need for have, need in zip(found, needed, strict=True)):
        return None
    return (
        f"for {100 * rates[0]:g}% false alarms and {100 * rates[1]:g}% missed needs usable recordings of "
        f"{needed[0]} healthy and {needed[1]} pathological speakers, "
        f"and these have {found[0]} and {found[1]}."
    )


def _disorder(sample: _Sample) -> str | None:
    slope, _ = calibrate(log_odds(np.array(list(sample.probabilities.values()))), list(sample.probabilities))
    return (
        None
        if slope
        else "cannot help: the healthy speakers score as high as the patients. Check the labels."
    )


def _cross_validated(model: Model, samples: Mapping[Channels, _Sample]) -> dict[Channels, Cases]:
    entries = list({each.entry: None for sample in samples.values() for each in sample.scored})
    folds = fold_numbers(entries, INNER_FOLDS, seed=0)
    cases: dict[Channels, list[Case]] = {channels: [] for channels in samples}
    for fold in np.unique(folds):
        speakers = {entry.speaker for entry, own in zip(entries, folds, strict=True) if own == fold}
        without = _fitted(model, samples, left_out=speakers)
        for channels, sample in samples.items():
            own = [each for each in sample.scored if each.entry.speaker in speakers]
            cases[channels] += as_cases(own, without, channels).cases
    return {channels: Cases(found) for channels, found in cases.items()}


def _fitted(
    model: Model,
    samples: Mapping[Channels, _Sample],
    *,
    left_out: Collection[str] = (),
    rates: Mapping[Channels, str] | None = None,
) -> Model:
    curves = {curve.channels: curve for curve in (model.recalibration.curves if model.recalibration else ())}
    combinations = {
        channels: model.facts.for_channels(channels)
        for channels in COMBINATIONS
        if all(getattr(model, channel) for channel in channels)
    }
    for channels, combination in combinations.items():
        if channels in samples:
            sample = samples[channels]
            entries = [entry for entry in sample.probabilities if entry.speaker not in left_out]
            as_fitted = [sample.probabilities[entry] for entry in entries]
            slope, offset = calibrate(log_odds(np.array(as_fitted)), entries)
            curves[channels] = curve = Curve(
                channels=channels,
                slope=slope,
                offset=offset,
                fitted_thresholds=model.fitted_thresholds(channels),
            )
            thresholds = choose_thresholds(
                np.array(list(map(curve.apply, as_fitted))), entries, sample.limits
            )
            stated = rates[channels] if rates else ""
            combinations[channels] = Combination(channels=channels, thresholds=thresholds, error_rates=stated)
        elif channels not in curves:
            stated = _UNMEASURED + combination.error_rates.removeprefix(_UNMEASURED)
            combinations[channels] = combination.model_copy(update={"error_rates": stated})
    fitted_version = model.recalibration.fitted_version if model.recalibration else model.version
    recalibration = Recalibration(fitted_version=fitted_version, curves=tuple(curves.values()))
    voice, egg, both = combinations[("voice",)], combinations.get(("egg",)), combinations.get(VOWEL_CHANNELS)
    facts = {
        **voice.thresholds.model_dump(),
        "error_rates": voice.error_rates,
        "egg_thresholds": egg and egg.thresholds,
        "fused_thresholds": both and both.thresholds,
        "combinations": tuple(combinations.values()),
    }
    return replace(model, recalibration=recalibration, facts=model.facts.model_copy(update=facts))


def _sentence(channels: Channels, cases: Cases) -> str:
    missed, alarms = (
        cases.rate("healthy", cases.pathological),
        cases.rate("pathological", ~cases.pathological),
    )
    return (
        f"At this clinic, on the {in_words(channels)} of {len(set(cases.speaker)):,} speakers, each judged "
        f"by thresholds that the others set, {missed.value:.0%} of pathological voices were called healthy "
        f"(95% interval up to {missed.high:.0%}), {alarms.value:.0%} of healthy voices were called "
        f"pathological (up to {alarms.high:.0%}), and {cases.rate('borderline').value:.0%} of all were "
        "borderline."
    )

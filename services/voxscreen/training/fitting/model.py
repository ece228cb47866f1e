"""From labelled examples to a whole model. The same examples always give the same model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from voxscreen.acoustics import blocks
from voxscreen.acoustics.descriptors.correntropy import SCREEN_BIN_HZ
from voxscreen.errors import ModelError
from voxscreen.results.measures import VOWEL_CHANNELS, Channel
from voxscreen.results.report import CsdMeans, ModelFacts, Thresholds
from voxscreen.screening.kernel_ridge import KernelRidge
from voxscreen.screening.model import Model, SubtypeModel
from voxscreen.screening.published import subtype_of
from voxscreen.screening.scoring import is_wide_band, score_channel
from voxscreen.training.comparison import held_out_scores
from voxscreen.training.dataset import Example
from voxscreen.training.fitting import facts
from voxscreen.training.fitting.channel import (
    FEWEST_SPEAKERS,
    INNER_FOLDS,
    FittedChannel,
    degraded_copies,
    fit_channel,
    has_enough,
)
from voxscreen.training.fitting.kernel_ridge import Design
from voxscreen.training.fitting.published import fit_nearest_mean
from voxscreen.training.fitting.thresholds import choose_egg_weight, choose_thresholds
from voxscreen.training.fitting.weighting import fold_numbers, speaker_count, speaker_weights
from voxscreen.training.metrics import uar

_FEWEST_RATED_SPEAKERS = 30
_SEVERITY_SHARPNESS = 0.05
_SEVERITY_RIDGE = 0.5
# A hundred ratings cannot support every descriptor. These are what a listener hears as rough or breathy.
_SEVERITY_INPUTS = (
    *(blocks.MEASURES, blocks.CPPS, "low.periodicity", "low.tremor", "low.clarity", "low.skirts"),
    *("low.first_level_change", "low.pulse_spread", "high.spectrum", "high.levels"),
)
# In each class. With fewer, thresholds of their own would be noisier than the voice's.
_FEWEST_SPEAKERS_FOR_FUSED_THRESHOLDS = 100


def train(examples: Sequence[Example]) -> Model:
    """Needs voices of both classes. EGG, severity and subtypes are fitted when there is enough of each."""
    ordered = sorted(examples, key=lambda example: (example.entry.corpus, example.entry.recording))
    voices = [example for example in ordered if example.has("voice") and example.entry.is_usual_vowel]
    eggs = [example for example in ordered if example.has("egg")]
    if not has_enough(voices):
        entries = [example.entry for example in voices]
        raise ModelError(
            f"Training needs usable voice recordings of at least {FEWEST_SPEAKERS} healthy and "
            f"{FEWEST_SPEAKERS} pathological speakers, and these have {speaker_count(entries, False)} and "
            f"{speaker_count(entries, True)}. Add speakers, or train on a public corpus's manifest as well."
        )
    # Sums split over threads round differently with the number of cores.
    with threadpool_limits(1):
        voice = fit_channel(voices, "voice")
        egg = fit_channel(eggs, "egg") if has_enough(eggs) else None
        egg_weight, fused_thresholds = _fit_fusion(voice, egg) if egg else (0.0, voice.model.thresholds)
        model = Model(
            voice=voice.model,
            egg=egg.model if egg else None,
            egg_weight=egg_weight,
            fused_thresholds=fused_thresholds,
            subtype=_fit_subtype(voices),
            severity=_fit_severity(voices),
            facts=_decision_facts(voice, egg, fused_thresholds),
            held_out=held_out_scores(voices, voice.held_out),
        )
        return _with_measured_facts(model, voices, eggs).named_by_content()


def _fit_fusion(voice: FittedChannel, egg: FittedChannel) -> tuple[float, Thresholds]:
    voice_of = dict(zip((example.entry for example in voice.examples), voice.held_out.tolist(), strict=True))
    paired = [index for index, example in enumerate(egg.examples) if example.entry in voice_of]
    entries = [egg.examples[index].entry for index in paired]
    voices, eggs = np.array([voice_of[entry] for entry in entries]), egg.held_out[paired]
    weight = choose_egg_weight(voices, eggs, entries, voice.model.thresholds)
    if (
        min(speaker_count(entries, True), speaker_count(entries, False))
        < _FEWEST_SPEAKERS_FOR_FUSED_THRESHOLDS
    ):
        return weight, voice.model.thresholds
    return weight, choose_thresholds((1 - weight) * voices + weight * eggs, entries)


def _fit_subtype(voices: Sequence[Example]) -> SubtypeModel | None:
    """Its accuracy comes from leaving out one speaker at a time."""
    known = [
        example for example in voices if example.entry.pathological and subtype_of(example.entry.diagnoses)
    ]
    nodules = np.array([subtype_of(example.entry.diagnoses) == "nodules" for example in known], dtype=bool)
    speakers = np.array([example.entry.speaker for example in known])
    if min(len(set(speakers[nodules])), len(set(speakers[~nodules]))) < FEWEST_SPEAKERS:
        return None
    descriptors = np.array([example.features["voice"].arrays["csd_subtype"] for example in known])
    called = np.empty(len(known), dtype=bool)
    for speaker in set(speakers):
        own = speakers == speaker
        called[own] = fit_nearest_mean(descriptors[~own], nodules[~own]).margin(descriptors[own]) > 0
    return SubtypeModel(fit_nearest_mean(descriptors, nodules), uar(nodules, called))


def _fit_severity(voices: Sequence[Example]) -> KernelRidge | None:
    rated = [e for e in voices if e.entry.severity is not None and is_wide_band(e.features["voice"])]
    entries = [example.entry for example in rated]
    if speaker_count(entries) < _FEWEST_RATED_SPEAKERS:
        return None
    recordings = [example.features["voice"] for example in rated]
    copies = degraded_copies(rated, wide=True)
    design = Design.of(_SEVERITY_INPUTS, recordings, copies, sharpness=_SEVERITY_SHARPNESS)
    ratings = np.array([entry.severity for entry in entries], dtype=float)
    folds = fold_numbers(entries, INNER_FOLDS, seed=0)
    return design.fit(ratings, speaker_weights(entries), folds, ridge=_SEVERITY_RIDGE)[0]


def _decision_facts(voice: FittedChannel, egg: FittedChannel | None, fused: Thresholds) -> ModelFacts:
    thresholds = voice.model.thresholds
    return ModelFacts(
        version="",
        error_rates=facts.error_rates(voice.held_out, voice.examples),
        healthy_below=thresholds.healthy_below,
        pathological_from=thresholds.pathological_from,
        egg_thresholds=egg.model.thresholds if egg else None,
        fused_thresholds=fused if egg else None,
        reference_ranges=(),
        csd_means=tuple(
            CsdMeans(
                channel=channel,
                bin_hz=SCREEN_BIN_HZ,
                healthy=fitted.model.csd.means[0].tolist(),
                pathological=fitted.model.csd.means[1].tolist(),
            )
            for channel, fitted in zip(VOWEL_CHANNELS, (voice, egg), strict=True)
            if fitted
        ),
        ordinary_variation={},
    )


def _with_measured_facts(model: Model, voices: Sequence[Example], eggs: Sequence[Example]) -> Model:
    """Adds the facts that come from scoring recordings with the model itself."""
    # A narrow band lowers CPPS, and a high or low note moves every measure.
    wide = [example for example in voices if is_wide_band(example.features["voice"])]
    reference: dict[Channel, Sequence[Example]] = {
        "voice": wide if has_enough(wide) else voices,
        "egg": [example for example in eggs if not example.entry.task or example.entry.task.endswith("_n")],
    }
    results = {
        channel: [
            None if e.entry.pathological else score_channel(model, e.features[channel]) for e in examples
        ]
        for channel, examples in reference.items()
    }
    ranges = [
        found
        for channel, examples in reference.items()
        if any(results[channel])
        for found in facts.reference_ranges(
            channel, [example.entry for example in examples], results[channel]
        )
    ]
    halves = [
        [score_channel(model, half) for half in example.halves]
        for example in voices
        if example.halves and all(half.usable for half in example.halves)
    ]
    variation = facts.ordinary_variation(halves, [result for result in results["voice"] if result])
    update = {"reference_ranges": tuple(ranges), "ordinary_variation": variation}
    return replace(model, facts=model.facts.model_copy(update=update))

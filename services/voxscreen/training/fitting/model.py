"""From labelled examples to a whole model. The same examples always give the same model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from voxscreen.acoustics.descriptors.correntropy import SCREEN_BIN_HZ
from voxscreen.errors import ModelError
from voxscreen.results.measures import VOWEL_CHANNELS, Channel
from voxscreen.results.report import Combination, CsdMeans, ModelFacts
from voxscreen.screening.model import HeldOutScores, Model, SubtypeModel
from voxscreen.screening.published import subtype_of
from voxscreen.screening.scoring import is_wide_band, score_channel
from voxscreen.screening.speech import SpeechModel
from voxscreen.training.dataset import Example
from voxscreen.training.familiarity import fingerprints
from voxscreen.training.fitting import facts
from voxscreen.training.fitting.cape_v import fit_cape_v
from voxscreen.training.fitting.channel import (
    FEWEST_SPEAKERS,
    FittedChannel,
    fit_channel,
    has_enough,
)
from voxscreen.training.fitting.combinations import Channels, HeldOut, combination, smaller_class, with_egg
from voxscreen.training.fitting.published import fit_nearest_mean
from voxscreen.training.fitting.speech import fit_speech, is_wide
from voxscreen.training.fitting.weighting import speaker_count
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.metrics import uar
from voxscreen.training.speech_copies import is_encoded


class Fitted(NamedTuple):
    model: Model
    held_out: Mapping[Channels, HeldOut]
    """Of each channel that was fitted, and of the vowel with speech."""


def train(examples: Sequence[Example]) -> Model:
    return fit(examples).model


def check_speakers(with_voice: Sequence[Entry]) -> None:
    healthy, patients = speaker_count(with_voice, False), speaker_count(with_voice, True)
    if min(healthy, patients) < FEWEST_SPEAKERS:
        raise ModelError(
            f"Training needs usable voice recordings of at least {FEWEST_SPEAKERS} healthy and "
            f"{FEWEST_SPEAKERS} pathological speakers, and these have {healthy} and "
            f"{patients}. Add speakers, or train on a public corpus's manifest as well."
        )


def fit(examples: Sequence[Example]) -> Fitted:
    """Needs voices of both classes. Speech, EGG, CAPE-V and subtypes are fitted if they have enough."""
    ordered = sorted(examples, key=lambda example: (example.entry.corpus, example.entry.recording))
    voices = [example for example in ordered if example.has("voice") and example.entry.is_usual_vowel]
    eggs = [example for example in ordered if example.has("egg")]
    readings = [example for example in ordered if is_encoded(example.features.get("speech"))]
    check_speakers([example.entry for example in voices])
    # Sums split over threads round differently with the number of cores.
    with threadpool_limits(1):
        voice = fit_channel(voices, "voice")
        egg = fit_channel(eggs, "egg") if has_enough(eggs) else None
        speech = fit_speech(readings, _by_entry(voice)) if has_enough(readings) else None
        heard: dict[Channels, HeldOut] = {("voice",): _by_entry(voice)}
        if speech:
            heard |= {("speech",): speech.alone, ("voice", "speech"): speech.with_vowel}
        combinations, egg_weights = _fit_combinations(heard, egg)
        model = Model(
            voice=voice.model,
            speech=_beside_the_egg(speech.model, egg_weights) if speech else None,
            egg=egg.model if egg else None,
            egg_weight=egg_weights.get(("voice",), 0.0),
            fused_thresholds=combinations.get(VOWEL_CHANNELS, voice.model).thresholds,
            subtype=_fit_subtype(voices),
            cape_v=fit_cape_v(voices, readings),
            facts=_decision_facts(voice, egg, combinations),
            held_out=HeldOutScores(
                fingerprints(example.features["voice"] for example in voices),
                voice.held_out.astype(np.float32),
            ),
            speech_fitted_on=fingerprints(e.features["speech"] for e in readings) if speech else None,
        )
        model = _with_measured_facts(model, voices, eggs, ordered).named_by_content()
    return Fitted(model, heard | {("egg",): _by_entry(egg)} if egg else heard)


def _by_entry(fitted: FittedChannel) -> dict[Entry, float]:
    return dict(zip((example.entry for example in fitted.examples), fitted.held_out.tolist(), strict=True))


def _fit_combinations(
    heard: Mapping[Channels, HeldOut], egg: FittedChannel | None
) -> tuple[dict[Channels, Combination], dict[Channels, float]]:
    """Each combination that can be scored, and the EGG's weight beside each that it can join."""
    found: dict[Channels, Combination] = {}
    egg_weights = {}
    for channels, held_out in heard.items():
        # Only the pair can be too few: those who read need not have held a vowel.
        borrowed = found[("speech",)] if smaller_class(held_out) < FEWEST_SPEAKERS else None
        found[channels] = combination(channels, held_out, borrowed)
        if egg:
            egg_weights[channels], found[(*channels, "egg")] = with_egg(
                found[channels], held_out, _by_entry(egg)
            )
    if egg:
        found[("egg",)] = combination(("egg",), _by_entry(egg))
    return found, egg_weights


def _beside_the_egg(speech: SpeechModel, weights: Mapping[Channels, float]) -> SpeechModel:
    alone, with_vowel = weights.get(("speech",), 0.0), weights.get(("voice", "speech"), 0.0)
    return replace(speech, egg_weight=alone, egg_weight_with_vowel=with_vowel)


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


def _decision_facts(
    voice: FittedChannel, egg: FittedChannel | None, combinations: Mapping[Channels, Combination]
) -> ModelFacts:
    thresholds = voice.model.thresholds
    return ModelFacts(
        version="",
        error_rates=combinations[("voice",)].error_rates,
        healthy_below=thresholds.healthy_below,
        pathological_from=thresholds.pathological_from,
        egg_thresholds=egg.model.thresholds if egg else None,
        fused_thresholds=combinations[VOWEL_CHANNELS].thresholds if egg else None,
        combinations=tuple(combinations.values()),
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
    )


def _with_measured_facts(
    model: Model, voices: Sequence[Example], eggs: Sequence[Example], examples: Sequence[Example]
) -> Model:
    """Adds the facts that come from scoring recordings with the model itself."""
    # A narrow band lowers CPPS, and a high or low note moves every measure.
    wide = [example for example in voices if is_wide_band(example.features["voice"])]
    reference: dict[Channel, Sequence[Example]] = {
        "voice": wide if has_enough(wide) else voices,
        "speech": [e for e in examples if e.has("speech") and is_wide(e.features["speech"])],
        "phonation": [example for example in examples if example.has("phonation")],
        "egg": [example for example in eggs if not example.entry.task or example.entry.task.endswith("_n")],
    }
    results = {
        channel: [
            None if e.entry.pathological else score_channel(model, e.features[channel]) for e in members
        ]
        for channel, members in reference.items()
    }
    ranges = [
        found
        for channel, members in reference.items()
        if any(results[channel])
        for found in facts.reference_ranges(channel, [example.entry for example in members], results[channel])
    ]
    return replace(model, facts=model.facts.model_copy(update={"reference_ranges": tuple(ranges)}))

"""Fits a model, and sets it beside the bundled one, which it would replace."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxscreen.acoustics.audio.framing import Values
from voxscreen.errors import ModelError
from voxscreen.results.report import ReferenceRange
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import Model, load_model
from voxscreen.screening.scoring import score_channel
from voxscreen.training.dataset import Example, extract_with_remarks
from voxscreen.training.evaluation.cases import auc_gain
from voxscreen.training.evaluation.tables import Cell, Column, Table, value_of
from voxscreen.training.familiarity import place_among, was_fitted_on
from voxscreen.training.fitting.channel import FEWEST_SPEAKERS
from voxscreen.training.fitting.combinations import Channels, smaller_class
from voxscreen.training.fitting.model import Fitted, check_speakers, fit
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.metrics import auc, share
from voxscreen.training.progress import Advance, Remark

# The size of sample that clinical laboratories ask for a reference interval.
_AMPLE_SPEAKERS = 120
_MANY_MORE_UNDECIDED = 0.15


class Compared(NamedTuple):
    model: Model
    bundled: Model
    table: Table

    def accepted(self, force: bool, remark: Remark) -> Model:
        """With any healthy ranges that the bundled model knows better."""
        rows = {
            name: {key: value_of(cell) for key, cell in row.items()} for name, row in self.table.rows.items()
        }
        worse = [
            f"{name} (AUC {row['auc']:.2f} against {row['bundled_auc']:.2f})"
            for name, row in rows.items()
            if round(row["auc"], 2) < round(row["bundled_auc"], 2)
        ]
        if worse and not force:
            raise ModelError(
                f"This model is worse than the bundled one on your own speakers' {', '.join(worse)}, "
                "so it was not kept. Add speakers or a public corpus's manifest, or give --force."
            )
        if any(row["borderline"] > row["bundled_borderline"] + _MANY_MORE_UNDECIDED for row in rows.values()):
            remark("It would leave many more patients undecided than the bundled model does.")
        model, kept = with_better_norms(self.model, self.bundled)
        if kept:
            remark(
                f"{kept} healthy ranges stay the bundled model's: too few healthy speakers to improve them."
            )
        return model


def train_and_compare(entries: Sequence[Entry], advance: Advance, remark: Remark) -> Compared:
    check_speakers([entry for entry in entries if (entry.voice or entry.egg) and entry.is_usual_vowel])
    examples = extract_with_remarks(entries, advance, remark)
    for example in examples:
        for channel, features in example.features.items():
            # Another vowel is there for its EGG, and no model is fitted on its voice.
            if not features.usable and (channel != "voice" or example.entry.is_usual_vowel):
                remark(f"{example.entry.recording}: the {channel} is left out ({features.problems[0].code}).")
    advance("Fitting", 0, 1)
    fitted, bundled = fit(examples), load_model()
    advance("Fitting", 1, 1)
    return Compared(fitted.model, bundled, compare(fitted, bundled, examples, remark))


def compare(fitted: Fitted, bundled: Model, examples: Sequence[Example], remark: Remark) -> Table:
    """Each channel that was fitted, on the recordings that both models can score as new ones."""
    known = {example.entry.speaker for example in examples if was_fitted_on(bundled, example.features)}
    rows: dict[str, dict[str, Cell]] = {}
    for channels, own in fitted.held_out.items():
        name = " + ".join(channels)
        scores = (
            (e.entry, unseen_probability(bundled, e, channels, known)) for e in examples if e.entry in own
        )
        theirs = {entry: probability for entry, probability in scores if probability is not None}
        if smaller_class(theirs) < FEWEST_SPEAKERS:
            remark(f"The {name} is not compared: too few speakers have it who are new to the bundled model.")
            continue
        sick = [entry.pathological for entry in theirs]
        ours, others = np.array([own[entry] for entry in theirs]), np.array(list(theirs.values()))
        rows[name] = {
            "speakers": len({entry.speaker for entry in theirs}),
            "auc": auc(sick, ours),
            "bundled_auc": auc(sick, others),
            "gain": auc_gain(sick, others, ours, [entry.speaker for entry in theirs]),
            "borderline": _borderline(fitted.model, channels, ours),
            "bundled_borderline": _borderline(bundled, channels, others),
        }
    return Table(
        "comparison",
        "Beside the bundled model, on these speakers, held out",
        "",
        "speakers who are new to the bundled model",
        "Recordings",
        (
            Column("speakers", "Speakers", "count"),
            Column("auc", "AUC"),
            Column("bundled_auc", "Bundled"),
            Column("gain", "Difference", "score_change"),
            Column("borderline", "Borderline", "share"),
            Column("bundled_borderline", "Bundled", "share"),
        ),
        rows,
    )


def unseen_probability(
    model: Model, example: Example, channels: Channels = ("voice",), known: Collection[str] = ()
) -> float | None:
    """A model keeps the scores that its own vowels had when held out. `known` speakers get no other."""
    if channels == ("voice",) and model.held_out:
        place = place_among(model.held_out.fingerprints, example.features["voice"])
        if place is not None:
            return float(model.held_out.probabilities[place])
    if example.entry.speaker in known:
        return None
    report = fuse(model, {channel: score_channel(model, example.features[channel]) for channel in channels})
    return report.probability if report.scores.channels == channels else None


def _borderline(model: Model, channels: Channels, probabilities: Values) -> float:
    thresholds = model.facts.for_channels(channels).thresholds
    return share([thresholds.outcome(each) == "borderline" for each in probabilities.tolist()])


def with_better_norms(model: Model, bundled: Model) -> tuple[Model, int]:
    """Takes each of the bundled model's healthy ranges that this has too few speakers to improve on.

    Returns how many were taken, too.
    """

    def by_name(ranges: Sequence[ReferenceRange]) -> dict[tuple[str, str, str], ReferenceRange]:
        return {(limits.channel, limits.measure, limits.sex): limits for limits in ranges}

    own = by_name(model.facts.reference_ranges)
    kept = {
        name: limits
        for name, limits in by_name(bundled.facts.reference_ranges).items()
        # A tenth fewer is no fewer: a refit on the same corpora may send a speaker to retake.
        if (own[name].speakers if name in own else 0) < min(_AMPLE_SPEAKERS, 0.9 * limits.speakers)
    }
    norms = {"reference_ranges": tuple((own | kept).values())}
    return replace(model, facts=model.facts.model_copy(update=norms)).named_by_content(), len(kept)

"""Everything in a report or in a clinician's findings that can be followed, under one name each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from voxscreen.clinic.findings import MOST_VHI_10, RATINGS
from voxscreen.results.measures import MEASURES, TASKS, Channel
from voxscreen.results.readings import rounded
from voxscreen.results.report import CapeV
from voxscreen.results.summary import probability_text

VOWEL_PROBABILITY = "voice.probability"
_SCORED = {"voice": "vowel", "speech": "speech", "egg": "EGG"}
# By a measure's own name, or else by its unit.
_LEAST_RANGES = {
    **{"voiced_fraction": 0.4, "contact_quotient": 0.3, "shimmer_local_pct": 8},
    **{"": 4, "Hz": 60, "dB": 10, "dB/octave": 8, "semitones": 2, "%": 2, "s": 10},
}


class Followed(NamedTuple):
    label: str
    unit: str
    basis: str
    """What it depends on: a channel, its `.score`, the `indices`' pair, the whole `result`, or `findings`."""
    path: tuple[str, ...]
    """Where it is in a report, beside whose own fields are the `findings`."""
    highest: float | None = None
    """For a scale that runs from 0 to this."""


def _on(channel: Channel, label: str) -> str:
    return label if channel in ("voice", "phonation") else f"{TASKS[channel].label}: {label}"


def _catalogue() -> dict[str, Followed]:
    path: tuple[str, ...]
    followed = {"probability": Followed("Probability of pathology", "", "result", ("probability",), 1)}
    for measure in MEASURES:
        path = (measure.group, measure.name)
        if measure.group == "indices":
            followed[measure.name] = Followed(measure.label, measure.unit, "indices", path)
        elif measure.name == "cape_v_severity":
            followed[measure.name] = Followed(f"{measure.label}, vowel alone", "", "voice.score", path, 100)
        else:
            name = measure.name if measure.channel == "voice" else f"{measure.channel}.{measure.name}"
            followed[name] = Followed(
                _on(measure.channel, measure.label), measure.unit, measure.channel, path
            )
    for scale, field in CapeV.model_fields.items():
        label = f"Estimated CAPE-V {(field.title or scale).lower()}"
        followed[f"cape_v.{scale}"] = Followed(label, "", "result", ("cape_v", scale, "estimate"), 100)
    for channel in _SCORED:
        label = f"Probability from the {_SCORED[channel]} alone"
        path = ("scores", channel, "probability")
        followed[f"{channel}.probability"] = Followed(label, "", f"{channel}.score", path, 1)
    followed["findings.vhi_10"] = Followed("VHI-10", "", "findings", ("findings", "vhi_10"), MOST_VHI_10)
    for name, (title, scales, highest) in RATINGS.items():
        for scale, field in scales.model_fields.items():
            label, path = f"Rated {title} {(field.title or scale).lower()}", ("findings", name, scale)
            followed[".".join(path)] = Followed(label, "", "findings", path, highest)
    return followed


FOLLOWED = _catalogue()


def is_probability(name: str) -> bool:
    return name.endswith("probability")


def _holder(report: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    for group in FOLLOWED[name].path[:-1]:
        report = report.get(group) or {}
    return report


def value_in(report: Mapping[str, Any], name: str) -> tuple[float | None, bool]:
    """From a report as it is stored, with whether the signal leaves that measure valid."""
    holder, last = _holder(report, name), FOLLOWED[name].path[-1]
    return holder.get(last), last not in holder.get("unreliable", ())


def rescaling_in(report: Mapping[str, Any], name: str) -> tuple[float, float]:
    """The slope and the offset that a recalibration gave it. Only a probability has any but 1 and 0."""
    line = _holder(report, name).get("rescaling")
    # A slope of 0 leaves nothing of the fitted score to go back to.
    return (line["slope"], line["offset"]) if line and line["slope"] else (1, 0)


def text_of(name: str, value: float) -> str:
    """Rounded as a report has it, with no unit.

    >>> text_of("speech.cpps_db", 9.04), text_of("probability", 0.999), text_of("cape_v.strain", 31.7)
    ('9.0', '>0.99', '32')
    """
    if is_probability(name):
        return probability_text(value)
    return f"{value:z.0f}" if FOLLOWED[name].highest else rounded(FOLLOWED[name].path[-1], value)


def difference_text(name: str, first: float, second: float) -> str:
    """Between the figures as they are shown, with its sign.

    >>> difference_text("probability", 0.004, 0.001), difference_text("cpps_db", 9.04, 11.26)
    ('0.00', '+2.3')
    """

    def shown(value: float) -> str:
        return f"{value:z.2f}" if is_probability(name) else text_of(name, value)

    text = shown(float(shown(second)) - float(shown(first)))
    return f"+{text}" if float(text) > 0 else text


def least_range(name: str) -> float:
    """The least height of its axis, so that ordinary variation does not look like a cliff."""
    measure = FOLLOWED[name]
    return measure.highest or _LEAST_RANGES.get(measure.path[-1], _LEAST_RANGES.get(measure.unit, 1))

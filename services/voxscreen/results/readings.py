"""A report's measures beside the ranges of healthy speakers, as every reader is shown them."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from voxscreen.results.measures import (
    INCONCLUSIVE,
    MEASURES,
    TASKS,
    WITHOUT_NORM,
    Channel,
    MeasureName,
    Value,
)
from voxscreen.results.minors import is_minor
from voxscreen.results.report import Attempt, ModelFacts, ReferenceRange, Report

CHANNEL_NAMES = {channel: task.label for channel, task in TASKS.items()}
_DECIMALS = {
    **dict.fromkeys(("voice_breaks", "signal_type", "cape_v_severity", "tries"), 0),
    **dict.fromkeys(("f0_hz", "hnr_db", "cpps_db", "speaking_s", "longest_s"), 1),
}
_MOST_DECIMALS = 4
Position = Literal["low", "normal", "high"]


class Reading(Value):
    """A measure beside its reference range."""

    measure: MeasureName = Field(description="Which one")
    value: float | None = Field(description="Null if it is undefined for this recording")
    limits: ReferenceRange | None = Field(
        description="For the patient's sex; null for a minor, or a measure that has no range"
    )
    unreliable: bool = Field(description="Whether the signal type invalidates it")
    position: Position | None = Field(description="Null when there is nothing sound to compare")
    value_text: str = Field(description="The value, rounded as it is shown")
    range_text: str = Field(description="The range, rounded alike")


def rounded(name: str, value: float, more_decimals: int = 0) -> str:
    return f"{value:z.{_DECIMALS.get(name, 2) + more_decimals}f}"


def _reading(
    measure: MeasureName, value: float | None, limits: ReferenceRange | None, unreliable: bool
) -> Reading:
    name, more = measure.name, 0
    position: Position | None = None
    if value is not None and limits and not unreliable:
        position = "low" if value < limits.low else "high" if value > limits.high else "normal"
        # A value must not be flagged while it reads the same as the limit that it has passed.
        passed = limits.low if position == "low" else limits.high
        while (
            position != "normal"
            and more < _MOST_DECIMALS
            and rounded(name, value, more) == rounded(name, passed, more)
        ):
            more += 1
    range_text = f"{rounded(name, limits.low, more)} to {rounded(name, limits.high, more)}" if limits else ""
    return Reading(
        measure=measure,
        value=value,
        limits=limits,
        unreliable=unreliable,
        position=position,
        value_text="" if value is None else rounded(name, value, more),
        range_text=range_text,
    )


def cautions(report: Report | None) -> list[str]:
    """What a reader must know before relying on the model's stated error rates."""
    if report is None:
        return []
    found = [
        f"{INCONCLUSIVE[problem.code]}, so there is no definite outcome. Listen to the recording."
        for problem in report.problems
        if problem.code in INCONCLUSIVE and report.scores.of(problem.channel)
    ]
    for channel in TASKS:
        if (score := report.scores.of(channel)) and score.attempts:
            found.append(_attempts_caution(channel, score.attempts))
    if report.scores.channels == ("egg",):
        found.append(
            "This result rests on the EGG alone. The model's EGG part was fitted on other, usually far "
            "fewer, speakers than its other parts."
        )
    return found


def _attempts_caution(channel: Channel, attempts: Sequence[Attempt]) -> str:
    each = ", ".join(
        f"{'not usable' if attempt.outcome == 'retake' else attempt.outcome} at {attempt.start_s:.1f} s"
        for attempt in attempts
    )
    told = f"{CHANNEL_NAMES[channel]}: the result is the mean of several attempts, which alone are {each}."
    if {"healthy", "pathological"} <= {attempt.outcome for attempt in attempts}:
        return f"{told} They disagree, as when a disorder comes and goes or two people speak. Listen to each."
    return told


def readings(
    report: Report | None, facts: ModelFacts | None, sex: str, age_years: float | None = None
) -> list[Reading]:
    """The range is that of the patient's sex where the model has one, and else that of all speakers.

    All are adults', so a minor gets none.
    """
    minor = is_minor(age_years)
    ranges = {
        (limits.channel, limits.measure): limits
        for wanted in ("any", sex)
        for limits in (facts.reference_ranges if facts else ())
        if limits.sex == wanted and limits.measure not in WITHOUT_NORM and not minor
    }
    for problem in report.problems if report else ():
        if problem.code == "narrow_band":
            # The range is of wide-band recordings, and CPPS reads lower without the high frequencies.
            ranges.pop((problem.channel, "cpps_db"), None)
    # With speech, `cape_v` has a better estimate than the vowel's own. Neither is for a child.
    superseded = minor or bool(report and report.cape_v and report.scores.speech)
    return [
        _reading(
            measure,
            getattr(measured, measure.name),
            ranges.get((measure.channel, measure.name)),
            measure.name in getattr(measured, "unreliable", ()),
        )
        for measure in MEASURES
        if (measured := getattr(report, measure.group, None))
        and not (superseded and measure.name == "cape_v_severity")
    ]

"""A patient's trend and milestones, and two visits side by side, as they are sent and shown."""

from datetime import date, datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import AfterValidator, BaseModel, Field, computed_field

from voxscreen.clinic.assessments import Status, Verdict
from voxscreen.clinic.trends import words
from voxscreen.clinic.trends.measures import FOLLOWED, text_of
from voxscreen.clinic.trends.points import Difference, LeftOut
from voxscreen.clinic.trends.rule import Against, Change
from voxscreen.clinic.trends.words import MilestoneKind
from voxscreen.results.report import Outcome
from voxscreen.results.summary import ShowsProbability
from voxscreen.runtime.fields import Day, Id, Line, Sent


def _known(names: str) -> str:
    if not set(filter(None, names.split(","))) <= FOLLOWED.keys():
        raise ValueError("must be names from the trend's `measures`, with commas between them")
    return ",".join(dict.fromkeys(names.split(",")))


CHARTED_BY_DEFAULT = ",".join(words.CHARTED)
Charted = Annotated[
    str, Query(max_length=2000, description="Names of measures, with commas between"), AfterValidator(_known)
]
First = Annotated[Id | None, Query(description="An assessment's id. Default: the first that counts")]
Second = Annotated[Id | None, Query(description="Another's. Default: the latest that counts")]
_RECORDED = "When it was recorded"


class NewMilestone(Sent):
    day: Annotated[Day, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))] = Field(
        description="It may be planned. A visit is placed against it by its day in UTC"
    )
    kind: MilestoneKind = Field(description="What happened")
    note: Line = Field("", description="Printed in the progress report. No device gets it")
    baseline: Literal["before", "after"] | None = Field(
        None,
        description="Makes the baseline the last three visits up to that day, or the first three after it",
    )


class CorrectedMilestone(NewMilestone):
    version: int | None = Field(
        None, description="The version that the clinician saw; 409 if there is a later one"
    )


class Milestone(BaseModel):
    """A step in the patient's treatment."""

    id: str = Field(description="The milestone's")
    day: date = Field(description="When it happened, or is planned")
    kind: MilestoneKind = Field(description="What happened")
    note: str = Field(description="The clinician's words")
    baseline: Literal["before", "after"] | None = Field(description="Which visits it makes the baseline")
    version: int = Field(description="Goes up with each change")


class TrendMeasure(BaseModel):
    name: str = Field(description="Its key in a point's `values`")
    label: str = Field(description="What it is called")
    unit: str = Field(description="Empty if it has none")
    basis: str = Field(description="Its key in a point's `lines`")
    least_range: float = Field(description="The least height of its axis, lest a trifle look like a cliff")
    highest: float | None = Field(description="For a scale that runs from 0 to this")


class TrendPoint(ShowsProbability):
    id: str = Field(description="The assessment's")
    recorded_at: datetime = Field(description=_RECORDED)
    date_uncertain: bool = Field(
        description="If so, `recorded_at` is its receipt, and it is compared with nothing"
    )
    status: Status = Field(description="The assessment's")
    outcome: Outcome | None = Field(description="The present revision's")
    cpps_db: float | None = Field(description="The vowel's")
    f0_hz: float | None = Field(description="The vowel's")
    verdict: Verdict | None = Field(description="Of the present revision")
    model_version: str | None = Field(description="The model that decided")
    speech_scored: bool = Field(description="Whether read speech is part of the probability")
    left_out: LeftOut | None = Field(description="Why it is compared with nothing")
    visit: str | None = Field(description="The id of its visit's first try; null if it is left out")
    values: dict[str, float] = Field(description="Each of `measures` that it has")
    texts: dict[str, str] = Field(description="The same, rounded and with no unit")
    unreliable: list[str] = Field(description="Those that its signal invalidates, which are not compared")
    lines: dict[str, str] = Field(
        description="For each basis, a name that is the same for points that are alike"
    )
    changes: list[Difference] = Field(description="How it was recorded differently from the point before")


class Compared(BaseModel):
    id: str = Field(description="The assessment's")
    recorded_at: datetime = Field(description=_RECORDED)


class Level(BaseModel):
    measure: str = Field(description="One of the trend's `measures`")
    against: Against = Field(description="Which of the patient's earlier levels this is")
    baseline: float = Field(description="That level: the median of up to three visits")
    baseline_assessments: list[Compared] = Field(description="Those that make the level")
    latest: float = Field(description="The median of the latest visit's tries")
    latest_assessments: list[Compared] = Field(description="Those tries")
    ordinary_variation: float = Field(description="How far from the level, that way, is no change")
    own_variation: bool = Field(description="Whether that rests on this patient's own spread")
    change: Change | None = Field(description="Null for F0, which is neither better nor worse")
    worsened: bool = Field(description="Whether `change` is `worsened`")

    @computed_field(description="The three figures, rounded and with no unit")  # type: ignore[prop-decorator]
    @property
    def texts(self) -> dict[str, str]:
        names = ("baseline", "latest", "ordinary_variation")
        return {name: text_of(self.measure, getattr(self, name)) for name in names}

    @computed_field(description="The same in words")  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        measure = FOLLOWED[self.measure]
        level, latest, usual = (f"{text} {measure.unit}".strip() for text in self.texts.values())
        whose = "this patient's " if self.own_variation else ""
        return (
            f"{measure.label} went from {level} ({words.LEVELS[self.against]}) to {latest}; "
            f"{whose}ordinary variation is a change of up to {usual}."
        )


class Comparison(Level):
    """Against the level that tells most: one that it is worse than, else better than, else the baseline."""

    levels: list[Level] = Field(description="Against each level")


class Trend(BaseModel):
    """A patient's visits, and how the latest compares with their earlier levels."""

    points: list[TrendPoint] = Field(description="The latest assessments, oldest first")
    next_cursor: str | None = Field(description="Set if there are earlier points")
    measures: list[TrendMeasure] = Field(description="All that some point has")
    milestones: list[Milestone] = Field(description="All of them, oldest first")
    comparisons: list[Comparison] = Field(
        description="One a measure, of the latest visit with visits like it"
    )
    worsened: bool = Field(description="Whether `change` is `worsened`")
    change: Change | None = Field(description="Null with nothing to compare, or with a `possible_worsening`")
    possible_worsening: Level | None = Field(
        description="The probability has risen far, but since visits that were recorded differently"
    )
    differences: list[Difference] = Field(description="When `change` is null: how the latest visit differs")

    @computed_field(description="The judgement in words; null until there is one")  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str | None:
        if self.change:
            return words.CHANGES[self.change]
        how = words.recorded_with(self.differences)
        if self.possible_worsening:
            return f"This voice may have worsened, but the latest visit had {how}"
        return f"The latest visit is not compared, since it had {how}" if how else None

    @computed_field(description="The comparisons behind the headline")  # type: ignore[prop-decorator]
    @property
    def reasons(self) -> list[Level]:
        if self.possible_worsening:
            return [self.possible_worsening]
        levels = [level for comparison in self.comparisons for level in comparison.levels if level.change]
        moved = [level for level in levels if level.change != "stable"]
        return sorted(moved, key=lambda level: not level.worsened) or levels


class MeasurePair(BaseModel):
    name: str = Field(description="As in a trend")
    label: str = Field(description="What it is called")
    unit: str = Field(description="Empty if it has none")
    first: str | None = Field(description="Rounded, and in brackets if unreliable; null if it is lacking")
    second: str | None = Field(description="The same")
    difference: str | None = Field(
        description="The second less the first; null unless both are reliable and alike"
    )
    differences: list[Difference] = Field(description="Why they are not alike")


class Side(Compared):
    left_out: LeftOut | None = Field(description="Why the trend compares it with nothing")


class SideBySide(BaseModel):
    """Two assessments, measure by measure."""

    first: Side = Field(description="The earlier")
    second: Side = Field(description="The later")
    measures: list[MeasurePair] = Field(description="All that either has")
    differences: list[Difference] = Field(description="How they were recorded differently")

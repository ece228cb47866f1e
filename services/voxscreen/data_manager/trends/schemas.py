"""A patient's trend, as it is shown."""

from datetime import datetime

from pydantic import BaseModel, Field, computed_field

from voxscreen.clinic.assessments import Status, Verdict
from voxscreen.results.report import Outcome
from voxscreen.results.summary import ShowsProbability, probability_text


class TrendPoint(ShowsProbability):
    id: str = Field(description="The assessment's")
    recorded_at: datetime
    date_uncertain: bool = Field(
        description="If so, `recorded_at` is its receipt, and it is compared with nothing"
    )
    status: Status
    outcome: Outcome | None
    cpps_db: float | None
    f0_hz: float | None
    verdict: Verdict | None
    model_version: str | None
    speech_scored: bool = Field(description="Whether read speech is part of the probability")


class Comparison(BaseModel):
    measure: str
    baseline: float = Field(description="The median of the patient's first three voice recordings")
    latest: float
    ordinary_variation: float
    worsened: bool

    @computed_field(description="The three figures, rounded and with no unit")  # type: ignore[prop-decorator]
    @property
    def texts(self) -> dict[str, str]:
        figures = {name: getattr(self, name) for name in ("baseline", "latest", "ordinary_variation")}
        return {
            name: probability_text(figure) if self.measure == "probability" else f"{figure:.1f}"
            for name, figure in figures.items()
        }


class Trend(BaseModel):
    points: list[TrendPoint] = Field(description="The latest assessments, oldest first")
    comparisons: list[Comparison] = Field(description="Empty until there are two voice recordings")
    worsened: bool

"""The result of screening, as the library returns it, the CLI prints it and the service stores it."""

from typing import Literal

from pydantic import Field

from voxscreen.results.measures import Channel, EggMeasures, Problem, Value, VoiceMeasures

Outcome = Literal["healthy", "borderline", "pathological", "retake"]

# Probabilities and thresholds are rounded to this, so that a processor's last bits never show in a report.
DECIMALS = 4


class Attempt(Value):
    """One of several tries at the vowel in a recording, judged alone."""

    start_s: float
    end_s: float
    probability: float | None
    outcome: Outcome


class ChannelScore(Value):
    probability: float
    weight: float = Field(description="This channel's share in the fusion; the shares add up to 1")
    glcm_probability: float
    csd_probability: float
    attempts: tuple[Attempt, ...] = Field(default=(), description="Empty unless the recording has several")


class Scores(Value):
    """A channel that is absent, or that failed the quality check, is None."""

    voice: ChannelScore | None = None
    egg: ChannelScore | None = None


class Subtype(Value):
    closer_to: Literal["edema", "nodules"]
    accuracy: float = Field(description="Unweighted average recall of this suggestion on unseen speakers")
    message: str


class Report(Value):
    outcome: Outcome
    probability: float | None = Field(description="Of pathology, from the audio alone, at equal priors")
    scores: Scores
    voice_measures: VoiceMeasures | None
    egg_measures: EggMeasures | None
    subtype: Subtype | None
    problems: tuple[Problem, ...]
    model_version: str


class ChannelResult(Value):
    """One channel, scored and not yet fused. The ML worker stores it until the other channel arrives."""

    channel: Channel
    model_version: str
    score: ChannelScore | None = Field(description="None when the channel needs a retake")
    voice_measures: VoiceMeasures | None = None
    egg_measures: EggMeasures | None = None
    subtype: Subtype | None = None
    problems: tuple[Problem, ...] = ()
    csd: tuple[float, ...] = Field(default=(), description="The stage-one CSD descriptor, for plotting")


class Thresholds(Value):
    """A `healthy_below` of 0, or a `pathological_from` above 1, means that the outcome is never given."""

    healthy_below: float
    pathological_from: float

    def outcome(self, probability: float) -> Outcome:
        if probability >= self.pathological_from:
            return "pathological"
        return "healthy" if probability < self.healthy_below else "borderline"


class ReferenceRange(Value):
    channel: Channel
    measure: str
    sex: Literal["female", "male", "any"]
    low: float
    high: float


class CsdMeans(Value):
    channel: Channel
    bin_hz: float
    healthy: tuple[float, ...]
    pathological: tuple[float, ...]


class ModelFacts(Value):
    """What a reader needs beside a report. Kept by model version, so that old reports keep their context."""

    version: str
    error_rates: str = Field(description="The measured error rates on unseen speakers, in a sentence")
    healthy_below: float = Field(description="For a voice alone")
    pathological_from: float = Field(description="For a voice alone")
    egg_thresholds: Thresholds | None = Field(default=None, description="For an EGG alone")
    fused_thresholds: Thresholds | None = Field(default=None, description="For both channels together")
    reference_ranges: tuple[ReferenceRange, ...]
    csd_means: tuple[CsdMeans, ...]
    ordinary_variation: dict[str, float] = Field(
        description="For `probability`, `cpps_db` and `f0_hz`: the change between two recordings of an "
        "unchanged voice that is exceeded one time in twenty"
    )

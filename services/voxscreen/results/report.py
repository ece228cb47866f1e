"""The result of screening, as the library returns it, the CLI prints it and the service stores it."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import Field, computed_field

from voxscreen.results.measures import (
    CHANNELS,
    Channel,
    EggMeasures,
    Indices,
    Measures,
    PhonationMeasures,
    Problem,
    SpeechMeasures,
    Value,
    VoiceMeasures,
)

Outcome = Literal["healthy", "borderline", "pathological", "retake"]

# Probabilities and thresholds are rounded to this, so that a processor's last bits never show in a report.
DECIMALS = 4


class Attempt(Value):
    """One of several tries at the vowel in a recording, judged alone."""

    start_s: float
    end_s: float
    probability: float | None
    outcome: Outcome


Driver = Literal["noise", "irregularity", "instability", "spectrum"]


class ChannelScore(Value):
    probability: float
    weight: float = Field(description="This channel's share in the fusion; the shares add up to 1")
    glcm_probability: float
    csd_probability: float
    attempts: tuple[Attempt, ...] = Field(default=(), description="Empty unless the recording has several")
    drivers: dict[Driver, float] = Field(
        default={}, description="For the vowel: what each adds to the log odds of a typical healthy voice"
    )


class Scores(Value):
    """A channel that is absent, that failed the quality check or that was not scored is None."""

    voice: ChannelScore | None = None
    speech: ChannelScore | None = None
    egg: ChannelScore | None = None

    def of(self, channel: Channel) -> ChannelScore | None:
        """The longest phonation is timed, and never scored."""
        return getattr(self, channel, None)

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The combination that decided."""
        return tuple(filter(self.of, CHANNELS))


class Rating(Value):
    """From 0 to 100. Nine times in ten, the mean rating of a panel of clinicians is from `low` to `high`."""

    estimate: float
    low: float
    high: float


class CapeV(Value):
    """Estimates of the CAPE-V scales. One that would be no better than a guess is None."""

    severity: Rating | None = Field(default=None, title="Overall severity")
    breathiness: Rating | None = Field(default=None, title="Breathiness")
    roughness: Rating | None = Field(default=None, title="Roughness")
    strain: Rating | None = Field(default=None, title="Strain")


class Subtype(Value):
    closer_to: Literal["edema", "nodules"]
    accuracy: float = Field(description="Unweighted average recall of this suggestion on unseen speakers")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def message(self) -> str:
        other = "edema" if self.closer_to == "nodules" else "nodules"
        return (
            f"This voice is closer to {self.closer_to} than to {other}. On unseen speakers who had one of "
            f"the two, the suggestion was right {self.accuracy:.0%} of the time, where chance is 50%. Most "
            "patients have neither, and it rules out nothing else, cancer included."
        )


class Report(Value):
    outcome: Outcome
    probability: float | None = Field(description="Of pathology, from the audio alone, at equal priors")
    scores: Scores
    voice_measures: VoiceMeasures | None
    speech_measures: SpeechMeasures | None = None
    phonation_measures: PhonationMeasures | None = None
    egg_measures: EggMeasures | None
    indices: Indices | None = Field(default=None, description="Null unless the vowel and speech are usable")
    cape_v: CapeV | None = None
    subtype: Subtype | None
    problems: tuple[Problem, ...]
    model_version: str


class ChannelResult(Value):
    """One channel, scored and not yet fused. The ML worker stores it for when other channels arrive."""

    channel: Channel
    model_version: str
    score: ChannelScore | None = Field(description="None when it needs a retake, or is only measured")
    voice_measures: VoiceMeasures | None = None
    speech_measures: SpeechMeasures | None = None
    phonation_measures: PhonationMeasures | None = None
    egg_measures: EggMeasures | None = None
    indices: Indices | None = None
    ratings: tuple[float, ...] = Field(default=(), description="What it adds to each estimate in `cape_v`")
    subtype: Subtype | None = None
    problems: tuple[Problem, ...] = ()
    csd: tuple[float, ...] = Field(default=(), description="The stage-one CSD descriptor, for plotting")

    @property
    def measures(self) -> Measures | None:
        measures: Measures | None = getattr(self, f"{self.channel}_measures")
        return measures

    @computed_field  # type: ignore[prop-decorator]
    @property
    def needs_retake(self) -> bool:
        """It failed the quality check. One that is measured and not scored would be no better next time."""
        return self.score is None and self.measures is None


def without_words(result: Report | ChannelResult) -> dict[str, Any]:
    """As it is stored. The words are chosen when it is read."""
    return result.model_dump(
        mode="json", exclude={"subtype": {"message"}, "problems": {"__all__": {"message"}}}
    )


class Thresholds(Value):
    """A `healthy_below` of 0, or a `pathological_from` above 1, means that the outcome is never given."""

    healthy_below: float
    pathological_from: float

    def outcome(self, probability: float) -> Outcome:
        if probability >= self.pathological_from:
            return "pathological"
        return "healthy" if probability < self.healthy_below else "borderline"


UNDECIDED = Thresholds(healthy_below=0, pathological_from=2)
"""For a channel that an earlier model scored, when the present one has no thresholds for it."""


class Combination(Value):
    """What holds when just these channels are scored."""

    channels: tuple[Channel, ...]
    thresholds: Thresholds
    error_rates: str = Field(description="The measured error rates on unseen speakers, in a sentence")


class ReferenceRange(Value):
    channel: Channel
    measure: str
    sex: Literal["female", "male", "any"]
    low: float
    high: float
    speakers: int = Field(default=0, description="The healthy speakers that it rests on; 0 if not known")


class CsdMeans(Value):
    channel: Channel
    bin_hz: float
    healthy: tuple[float, ...]
    pathological: tuple[float, ...]


class ModelFacts(Value):
    """What a reader needs beside a report. Kept by model version, so that old reports keep their context."""

    version: str
    error_rates: str = Field(description="Of a voice alone on unseen speakers, in a sentence")
    healthy_below: float = Field(description="For a voice alone")
    pathological_from: float = Field(description="For a voice alone")
    egg_thresholds: Thresholds | None = Field(default=None, description="For an EGG alone")
    fused_thresholds: Thresholds | None = Field(default=None, description="For a voice with its EGG")
    combinations: tuple[Combination, ...] = Field(default=(), description="Each that the model can score")
    reference_ranges: tuple[ReferenceRange, ...]
    csd_means: tuple[CsdMeans, ...]
    ordinary_variation: dict[str, float] = Field(
        description="For `probability`, `cpps_db` and `f0_hz`: the change between two recordings of an "
        "unchanged voice that is exceeded one time in twenty"
    )

    def for_report(self, report: Report) -> Combination:
        """The thresholds and error rates that apply to it. With nothing scored, they are the voice's."""
        return self.for_channels(report.scores.channels)

    def for_channels(self, channels: Collection[Channel]) -> Combination:
        """Release 0.1.0 listed no combinations, and measured error rates for the voice alone."""
        for combination in self.combinations:
            if set(combination.channels) == set(channels):
                return combination
        thresholds = Thresholds(healthy_below=self.healthy_below, pathological_from=self.pathological_from)
        if "speech" in channels:
            thresholds = UNDECIDED
        elif "egg" in channels:
            thresholds = (self.egg_thresholds if len(channels) == 1 else self.fused_thresholds) or UNDECIDED
        return Combination(channels=tuple(channels), thresholds=thresholds, error_rates=self.error_rates)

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

    start_s: float = Field(description="Where it begins in the recording")
    end_s: float = Field(description="Where it ends")
    probability: float | None = Field(description="Of pathology; null if it could not be scored")
    outcome: Outcome = Field(description="What it would have got by itself")


Driver = Literal["noise", "irregularity", "instability", "spectrum"]


class Rescaling(Value):
    """How a clinic's recalibration moved a probability: by a line in log odds."""

    slope: float = Field(description="The fitted model's log odds were multiplied by this")
    offset: float = Field(description="And this was then added")


class ChannelScore(Value):
    probability: float = Field(description="Of pathology, from this channel alone")
    weight: float = Field(description="This channel's share in the fusion; the shares add up to 1")
    glcm_probability: float = Field(
        description="By the published method of grey-level co-occurrence matrices"
    )
    csd_probability: float = Field(description="By the published method of correntropy spectral density")
    attempts: tuple[Attempt, ...] = Field(default=(), description="Empty unless the recording has several")
    drivers: dict[Driver, float] = Field(
        default={}, description="For the vowel: what each adds to the log odds of a typical healthy voice"
    )
    rescaling: Rescaling | None = Field(default=None, description="Of `probability`, by a recalibration")


class Scores(Value):
    """The score of each channel."""

    voice: ChannelScore | None = Field(default=None, description="The held vowel's")
    speech: ChannelScore | None = Field(default=None, description="The read speech's")
    egg: ChannelScore | None = Field(default=None, description="The electroglottogram's")

    def of(self, channel: Channel) -> ChannelScore | None:
        """The longest phonation is timed, and never scored."""
        return getattr(self, channel, None)

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The combination that decided."""
        return tuple(filter(self.of, CHANNELS))


class Rating(Value):
    """From 0 to 100. Nine times in ten, the mean rating of a panel of clinicians is from `low` to `high`."""

    estimate: float = Field(description="The likeliest rating")
    low: float = Field(description="The lower end of the 90% interval")
    high: float = Field(description="Its upper end")


def _scale(label: str) -> Any:
    return Field(
        default=None, title=label, description=f"{label}. Null if it would be no better than a guess"
    )


class CapeV(Value):
    """Estimates of the CAPE-V scales."""

    severity: Rating | None = _scale("Overall severity")
    breathiness: Rating | None = _scale("Breathiness")
    roughness: Rating | None = _scale("Roughness")
    strain: Rating | None = _scale("Strain")


class Subtype(Value):
    closer_to: Literal["edema", "nodules"] = Field(
        description="It tells only these two apart, so show it only for a lesion known to be one"
    )
    accuracy: float = Field(description="Unweighted average recall of this suggestion on unseen speakers")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def message(self) -> str:
        """The suggestion and its limits, in words."""
        other = "edema" if self.closer_to == "nodules" else "nodules"
        return (
            f"This voice is closer to {self.closer_to} than to {other}. On unseen speakers who had one of "
            f"the two, the suggestion was right {self.accuracy:.0%} of the time, where chance is 50%. Most "
            "patients have neither, and it rules out nothing else, cancer included."
        )


class Report(Value):
    """The result of screening one sitting. A measure that is undefined for a recording is null."""

    outcome: Outcome = Field(
        description="`borderline` is too close to call, and `retake` could not be judged"
    )
    probability: float | None = Field(
        description="Of pathology, from the audio alone, at equal priors; null with no score"
    )
    rescaling: Rescaling | None = Field(default=None, description="Of `probability`, by a recalibration")
    scores: Scores = Field(
        description="Each channel's own. One that is absent, unusable or not scored is null"
    )
    voice_measures: VoiceMeasures | None = Field(description="Of the held vowel; null without a usable one")
    speech_measures: SpeechMeasures | None = Field(
        default=None, description="Of the read speech; null without a usable recording of it"
    )
    phonation_measures: PhonationMeasures | None = Field(
        default=None, description="Of the tries at the longest vowel; null without a usable one"
    )
    egg_measures: EggMeasures | None = Field(
        description="Of the electroglottogram; null without a usable one"
    )
    indices: Indices | None = Field(default=None, description="Null unless the vowel and speech are usable")
    cape_v: CapeV | None = Field(
        default=None, description="Estimates of a panel's ratings; null with no vowel or speech to rate"
    )
    subtype: Subtype | None = Field(description="For a pathological voice, a suggestion of edema or nodules")
    problems: tuple[Problem, ...] = Field(description="What the quality check found")
    model_version: str = Field(description="The model that decided")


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

    healthy_below: float = Field(description="A lower probability is healthy")
    pathological_from: float = Field(
        description="This probability or more is pathological, and one between is borderline"
    )

    def outcome(self, probability: float) -> Outcome:
        if probability >= self.pathological_from:
            return "pathological"
        return "healthy" if probability < self.healthy_below else "borderline"


UNDECIDED = Thresholds(healthy_below=0, pathological_from=2)
"""For a channel that an earlier model scored, when the present one has no thresholds for it."""


class Combination(Value):
    """What holds when just these channels are scored."""

    channels: tuple[Channel, ...] = Field(description="Those that are scored")
    thresholds: Thresholds = Field(description="Those that decide")
    error_rates: str = Field(description="The measured error rates on unseen speakers, in a sentence")


class ReferenceRange(Value):
    """The values of one measure among healthy speakers."""

    channel: Channel = Field(description="The recording that the measure is of")
    measure: str = Field(description="Its field's name in a report")
    sex: Literal["female", "male", "any"] = Field(description="Of the speakers")
    low: float = Field(description="The lower limit, in the measure's unit")
    high: float = Field(description="The upper limit")
    speakers: int = Field(default=0, description="The healthy speakers that it rests on; 0 if not known")


class CsdMeans(Value):
    """The mean correntropy spectral density of each class, to plot a recording's `csd` against."""

    channel: Channel = Field(description="The recording that they are of")
    bin_hz: float = Field(description="The step from one value to the next")
    healthy: tuple[float, ...] = Field(description="Of healthy speakers")
    pathological: tuple[float, ...] = Field(description="Of speakers with a disorder")


class ModelFacts(Value):
    """What a reader needs beside a report. Kept by model version, so that old reports keep their context."""

    version: str = Field(description="A report's `model_version`")
    error_rates: str = Field(description="Of a voice alone on unseen speakers, in a sentence")
    healthy_below: float = Field(description="For a voice alone")
    pathological_from: float = Field(description="For a voice alone")
    egg_thresholds: Thresholds | None = Field(default=None, description="For an EGG alone")
    fused_thresholds: Thresholds | None = Field(default=None, description="For a voice with its EGG")
    combinations: tuple[Combination, ...] = Field(default=(), description="Each that the model can score")
    reference_ranges: tuple[ReferenceRange, ...] = Field(description="The healthy range of each measure")
    csd_means: tuple[CsdMeans, ...] = Field(description="For each channel that has them")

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

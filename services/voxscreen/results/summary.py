"""A report's scores in words and rounded figures, as the screen, the PDF, mail and the terminal give them."""

from pydantic import BaseModel, Field, computed_field

from voxscreen.results.measures import CHANNELS, TASKS, Channel, Value
from voxscreen.results.report import DECIMALS, CapeV, ChannelScore, Driver, ModelFacts, Report, Thresholds

PUBLISHED_METHODS = (
    "These two published methods take no part in the outcome, and are far less accurate than the model. "
    "On unseen speakers of the Saarbrücken corpus, co-occurrence reaches an AUC of about 0.7 and CSD about "
    "0.6, where chance is 0.5. They often disagree with the outcome."
)
_DRIVER_WORDS: dict[Driver, tuple[str, str]] = {
    "noise": ("Noise", "breath or hiss between the harmonics"),
    "irregularity": ("Irregularity", "change from one cycle to the next"),
    "instability": ("Instability", "tremor and drift of pitch and loudness"),
    "spectrum": ("Spectrum", "the balance of the harmonics and the shape of each pulse"),
}
_LEAST_NAMED_SHARE = 0.2


def probability_text(probability: float, decimals: int = 2) -> str:
    """Rounding must not turn a likelihood into a certainty.

    >>> [probability_text(probability) for probability in (0.004, 0.6984, 0.996)]
    ['<0.01', '0.70', '>0.99']
    """
    step = 10**-decimals
    if probability < step / 2:
        return f"<{step:.{decimals}f}"
    return f">{1 - step:.{decimals}f}" if probability >= 1 - step / 2 else f"{probability:.{decimals}f}"


def _decimals(probability: float, thresholds: Thresholds) -> int:
    """Enough that a probability never reads the same as a threshold that it is below."""
    above = [
        limit for limit in (thresholds.healthy_below, thresholds.pathological_from) if probability < limit
    ]
    return next(
        (
            decimals
            for decimals in range(2, DECIMALS)
            if all(f"{probability:.{decimals}f}" != f"{limit:.{decimals}f}" for limit in above)
        ),
        DECIMALS,
    )


def thresholds_text(thresholds: Thresholds, decimals: int = 2) -> tuple[str, str]:
    low, high = thresholds.healthy_below, thresholds.pathological_from
    healthy = f"healthy below {low:.{decimals}f}" if low > 0 else "never healthy"
    return healthy, f"pathological from {high:.{decimals}f}" if high <= 1 else "never pathological"


class ShowsProbability(BaseModel):
    """For a reply that lists a probability, so that no page rounds it for itself."""

    probability: float | None = Field(
        description="Of pathology, from the audio alone, at equal priors; null with no score"
    )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def probability_text(self) -> str | None:
        """The probability, rounded as it is shown."""
        return None if self.probability is None else probability_text(self.probability)


class RatingLine(Value):
    """A CAPE-V estimate, as it is shown."""

    scale: str = Field(description="Its field in the report's `cape_v`")
    label: str = Field(description="The scale's name for people")
    estimate: str = Field(description="From 0 to 100, rounded")
    interval: str = Field(description="The 90% interval")


class ScoreLine(Value):
    """A channel's entry in the report's `scores`, as it is shown."""

    channel: Channel = Field(description="The recording that was scored")
    label: str = Field(description="Its name for people")
    probability: str = Field(description="Rounded")
    weight: str = Field(description="Its share in the fusion")
    glcm_probability: str | None = Field(description="Rounded alike")
    csd_probability: str | None = Field(description="Rounded alike")


class DriverLine(Value):
    """One thing that raised the vowel's score."""

    driver: Driver = Field(description="Its key in the vowel's `drivers`")
    label: str = Field(description="Its name for people")
    meaning: str = Field(description="What it is, in a clinician's words")
    share: float = Field(description="Of all that raised the vowel's score above a typical healthy voice's")


class Summary(Value):
    """A report's scores, rounded and explained."""

    probability: str | None = Field(
        description="The report's, with enough decimals to tell it from a threshold"
    )
    thresholds: tuple[str, ...] = Field(description="The lower and the upper one for these recordings")
    error_rates: str | None = Field(description="Of this combination of recordings")
    scores: tuple[ScoreLine, ...] = Field(description="One for each channel that was scored")
    drivers: tuple[DriverLine, ...] = Field(description="The strongest first. Empty for a healthy outcome")
    cape_v: tuple[RatingLine, ...] = Field(description="Each estimate from 0 to 100, with its 90% interval")
    explanation: str | None = Field(description="What drove the score, in a clinician's words")
    published_methods: str = Field(default=PUBLISHED_METHODS, description="To show beside their scores")


def summarise(report: Report, facts: ModelFacts | None) -> Summary:
    combination = facts.for_report(report) if facts else None
    thresholds: tuple[str, ...]
    probability, thresholds, decimals = None, (), 2
    if report.probability is not None:
        if combination:
            decimals = _decimals(report.probability, combination.thresholds)
            thresholds = thresholds_text(combination.thresholds, decimals)
        probability = probability_text(report.probability, decimals)
    drivers = _drivers(report.scores.voice) if report.scores.voice and report.outcome != "healthy" else ()
    return Summary(
        probability=probability,
        thresholds=thresholds,
        error_rates=combination.error_rates if combination and probability else None,
        scores=tuple(
            _score(channel, score, decimals) for channel in CHANNELS if (score := report.scores.of(channel))
        ),
        drivers=drivers,
        cape_v=tuple(
            RatingLine(
                scale=scale,
                label=CapeV.model_fields[scale].title or scale,
                estimate=f"{rating.estimate:.0f}",
                interval=f"{rating.low:.0f} to {rating.high:.0f}",
            )
            for scale, rating in report.cape_v or ()
            if rating
        ),
        explanation=_explanation(report, drivers),
    )


def _score(channel: Channel, score: ChannelScore, decimals: int) -> ScoreLine:
    glcm, csd = (
        None if each is None else probability_text(each)
        for each in (score.glcm_probability, score.csd_probability)
    )
    return ScoreLine(
        channel=channel,
        label=TASKS[channel].label,
        probability=probability_text(score.probability, decimals),
        weight=f"{score.weight:.2f}",
        glcm_probability=glcm,
        csd_probability=csd,
    )


def _drivers(score: ChannelScore) -> tuple[DriverLine, ...]:
    raising = {driver: value for driver, value in score.drivers.items() if value > 0}
    return tuple(
        DriverLine(
            driver=driver,
            label=_DRIVER_WORDS[driver][0],
            meaning=_DRIVER_WORDS[driver][1],
            share=round(raising[driver] / sum(raising.values()), 2),
        )
        for driver in sorted(raising, key=raising.__getitem__, reverse=True)
    )


def _explanation(report: Report, drivers: tuple[DriverLine, ...]) -> str | None:
    if report.outcome in ("healthy", "retake"):
        return None
    sentences = []
    scores = {channel: score for channel in CHANNELS if (score := report.scores.of(channel))}
    highest = max(scores, key=lambda channel: scores[channel].probability, default="voice")
    if len(scores) > 1 and highest != "voice":
        sentences.append(f"The {'read speech' if highest == 'speech' else 'EGG'} scored highest.")
    if named := [
        f"{line.label.lower()} ({line.meaning})" for line in drivers if line.share >= _LEAST_NAMED_SHARE
    ]:
        sentences.append(f"The vowel's score was raised most by {', then '.join(named)}.")
        sentences.append("The model reads finer detail than the measures, which may all be in range.")
    return " ".join(sentences) or None

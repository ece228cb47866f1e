"""A clinic's correction of a fitted model's probabilities.

It comes after the fusion, and each combination of recordings has its own. So one that the clinic could not
measure keeps the probability, the thresholds and the error rates that it had.
"""

from collections.abc import Collection

from voxscreen.results.measures import Channel, Value
from voxscreen.results.report import DECIMALS, ChannelScore, Rescaling, Thresholds
from voxscreen.screening.kernel_ridge import logistic
from voxscreen.screening.speech import log_odds


class Curve(Value):
    """A line in log odds, from the fitted model's probability for these channels to the clinic's."""

    channels: tuple[Channel, ...]
    slope: float
    offset: float
    fitted_thresholds: Thresholds
    """Those that it replaced, on the fitted model's scale."""

    @property
    def rescaling(self) -> Rescaling:
        return Rescaling(slope=self.slope, offset=self.offset)

    def apply(self, probability: float) -> float:
        return round(float(logistic(self.slope * log_odds(probability) + self.offset)), DECIMALS)

    def restate(self, score: ChannelScore, thresholds: Thresholds) -> ChannelScore:
        """One channel's score, and each attempt's outcome under the clinic's thresholds."""
        attempts = []
        for attempt in score.attempts:
            if attempt.probability is not None:
                probability = self.apply(attempt.probability)
                update = {"probability": probability, "outcome": thresholds.outcome(probability)}
                attempt = attempt.model_copy(update=update)
            attempts.append(attempt)
        return score.model_copy(
            update={
                "probability": self.apply(score.probability),
                "rescaling": self.rescaling,
                "attempts": tuple(attempts),
                "drivers": {name: round(self.slope * added, 2) for name, added in score.drivers.items()},
            }
        )


class Recalibration(Value):
    fitted_version: str
    curves: tuple[Curve, ...]

    def curve(self, channels: Collection[Channel]) -> Curve | None:
        return next((curve for curve in self.curves if set(curve.channels) == set(channels)), None)

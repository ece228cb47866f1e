"""Where each mark of a printed chart goes, from 0 to 1 along both axes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from voxscreen.data_manager.trends.schemas import Trend, TrendMeasure, TrendPoint

# With more points than this, their markers would hide the line and take long to lay out.
_CROWD = 150


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float], least: float, margin: float) -> "Axis":
        low, high = min(values), max(values)
        half = max((high - low) * (0.5 + margin), least / 2)
        return cls((low + high) / 2 - half, (low + high) / 2 + half)

    def place(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def round_values(self) -> list[float]:
        """Three to six of them.

        >>> Axis(5.2, 15.1).round_values()
        [6, 8, 10, 12, 14]
        """
        power = 10 ** math.floor(math.log10((self.high - self.low) / 5))
        step = next(power * each for each in (1, 2, 5, 10) if (self.high - self.low) / (power * each) < 6)
        return [step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]


def _look(point: TrendPoint, measure: TrendMeasure) -> str:
    if measure.name in point.unreliable or (point.left_out and measure.basis != "findings"):
        return "left_out"
    return point.verdict.capitalize() if point.verdict in ("healthy", "pathological") else "unreviewed"


def plot(measure: TrendMeasure, points: Sequence[TrendPoint], trend: Trend, time: Axis) -> dict[str, Any]:
    """Only like is joined to like. At least one of the points must have the measure."""
    name, points = measure.name, [point for point in points if measure.name in point.values]
    levels = (level for each in trend.comparisons if each.measure == name for level in each.levels)
    baselines = [level.baseline for level in levels if level.against == "baseline"]
    values = [point.values[name] for point in points] + baselines
    axis = Axis(0, measure.highest) if measure.highest else Axis.around(values, measure.least_range, 0.1)
    changes: list[float] = []
    lines, marks, before = defaultdict(list), [], None
    for point in points:
        x, y = time.place(point.recorded_at.timestamp()), axis.place(point.values[name])
        look = _look(point, measure)
        if look == "left_out":
            marks.append((x, y, look))
        else:
            line = point.lines[measure.basis]
            lines[line].append((x, y))
            if len(points) <= _CROWD or line != before:
                marks.append((x, y, look))
            changes += [x] if before not in (None, line) else []
            before = line
    return {
        "title": f"{measure.label}, {measure.unit}" if measure.unit else measure.label,
        "y_ticks": [(axis.place(value), f"{value:g}".replace("-", "−")) for value in axis.round_values()],
        "baseline": axis.place(baselines[0]) if baselines else None,
        "lines": list(lines.values()),
        "changes": changes,
        "points": marks,
    }

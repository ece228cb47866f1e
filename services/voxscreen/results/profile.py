"""The voice at a glance: the indices and the main measures, each against the edge of its healthy range."""

from collections.abc import Sequence

from pydantic import Field

from voxscreen.results.measures import Value
from voxscreen.results.readings import Reading

# Clockwise from the top: each measure's short name, and whether a higher value is the worse one.
_AXES = {
    ("speech", "avqi"): ("AVQI", True),
    ("speech", "abi"): ("ABI", True),
    ("speech", "cpps_db"): ("CPPS, speech", False),
    ("voice", "cpps_db"): ("CPPS, vowel", False),
    ("voice", "hnr_db"): ("HNR", False),
    ("voice", "shimmer_local_pct"): ("Shimmer", True),
    ("voice", "jitter_local_pct"): ("Jitter", True),
    ("voice", "f0_sd_semitones"): ("F0 variation", True),
}
_SHORT_UNITS = {"semitones": "ST"}
_FEWEST_AXES = 3
_NEAREST, _BEST, _FARTHEST = 0.2, 0.35, 2.0


class Axis(Value):
    """One spoke of a voice profile."""

    label: str = Field(description="The measure's short name")
    value_text: str = Field(description="Its value and unit, or why there is none")
    reach: float | None = Field(
        description="From the centre: 1 at the edge of the healthy range, and up to 2 on its worse side. "
        "Null when the measure is undefined or unreliable"
    )
    worse: bool = Field(description="Whether it is beyond the healthy range on the worse side")


def voice_profile(readings: Sequence[Reading]) -> list[Axis]:
    """Empty when too few measures have a range to make a shape."""
    ranged = {(each.measure.channel, each.measure.name): each for each in readings if each.limits}
    axes = [_axis(ranged[name], *look) for name, look in _AXES.items() if name in ranged]
    return axes if len(axes) >= _FEWEST_AXES else []


def _axis(reading: Reading, label: str, higher_is_worse: bool) -> Axis:
    value, limits, unit = reading.value, reading.limits, reading.measure.unit
    if value is None or limits is None or reading.unreliable:
        return Axis(
            label=label,
            value_text="unreliable" if reading.unreliable else "not measurable",
            reach=None,
            worse=False,
        )
    beyond = value - limits.high if higher_is_worse else limits.low - value
    reach = 1 + (1 - _BEST) * beyond / max(limits.high - limits.low, 1e-9)
    return Axis(
        label=label,
        value_text=f"{reading.value_text} {_SHORT_UNITS.get(unit, unit)}".strip(),
        reach=round(min(max(reach, _NEAREST), _FARTHEST), 3),
        worse=beyond > 0,
    )

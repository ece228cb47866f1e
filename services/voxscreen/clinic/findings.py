"""The scales on which a clinician rates a voice."""

from typing import Annotated, Any

from pydantic import Field

from voxscreen.runtime.fields import Sent

MOST_GRBAS, MOST_CAPE_V, MOST_VHI_10 = 3, 100, 40
_Grade = Annotated[int, Field(ge=0, le=MOST_GRBAS, strict=True)]
_Mark = Annotated[float, Field(ge=0, le=MOST_CAPE_V, strict=True)]


def _scale(label: str) -> Any:
    return Field(default=None, title=label, description=f"{label}. Null if it was not rated")


class GrbasRatings(Sent):
    """Each from 0, normal, to 3, severe."""

    grade: _Grade | None = _scale("Grade")
    roughness: _Grade | None = _scale("Roughness")
    breathiness: _Grade | None = _scale("Breathiness")
    asthenia: _Grade | None = _scale("Asthenia")
    strain: _Grade | None = _scale("Strain")


class CapeVRatings(Sent):
    """Each from 0, normal, to 100, severe."""

    severity: _Mark | None = _scale("Overall severity")
    roughness: _Mark | None = _scale("Roughness")
    breathiness: _Mark | None = _scale("Breathiness")
    strain: _Mark | None = _scale("Strain")
    pitch: _Mark | None = _scale("Pitch")
    loudness: _Mark | None = _scale("Loudness")


# By their field in the findings: the name, the scales, and the highest rating.
RATINGS: dict[str, tuple[str, type[Sent], int]] = {
    "grbas": ("GRBAS", GrbasRatings, MOST_GRBAS),
    "cape_v": ("CAPE-V", CapeVRatings, MOST_CAPE_V),
}

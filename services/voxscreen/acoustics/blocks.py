"""Every block of features that this release extracts, and its version.

A model names the blocks that it reads, so adding one invalidates no model. Raising a version refuses every
model that reads that block, and clinics keep theirs: to improve a block, add it again under a new name.
"""

from collections.abc import Mapping

MEASURES = "measures"
CPPS = "cpps"
"""Apart from the other measures, since it falls with the bandwidth."""
PUBLISHED = ("glcm", "csd_screen", "csd_subtype")

_IN_BOTH_BANDS = (
    *("spectrum", "levels", "noise", "clarity", "clarity_spread", "clarity_extremes", "level_change"),
    *("phase_change", "strike_depth", "strike_timing", "flutter"),
)
_IN_THE_LOW_BAND = (
    *("periodicity", "tremor", "drift", "pitch", "first_levels", "first_noise", "first_clarity"),
    *("first_level_change", "pulse_shape", "pulse_curvature", "pulse_spread", "skirts"),
)

FIRST_RELEASE: Mapping[str, int] = dict.fromkeys(
    (
        *(MEASURES, CPPS, *PUBLISHED),
        *(f"low.{name}" for name in (*_IN_BOTH_BANDS, *_IN_THE_LOW_BAND)),
        *(f"high.{name}" for name in _IN_BOTH_BANDS),
    ),
    1,
)
"""What release 0.1.0 called feature version 1.2. Its files name no blocks."""

SPEECH = tuple(f"speech.{name}" for name in ("state0.spread", "state2.mean", "units2.mean", "units3.mean"))
"""A layer of the speech encoder, and how its frames are summed up."""

VERSIONS: Mapping[str, int] = {
    **FIRST_RELEASE,
    **dict.fromkeys(SPEECH, 1),
}


def outdated(versions: Mapping[str, int]) -> list[str]:
    """Those of the blocks that this release extracts differently, or not at all.

    >>> outdated({"glcm": 1, "low.noise": 0, "low.unheard_of": 1})
    ['low.noise', 'low.unheard_of']
    """
    return [name for name, version in versions.items() if VERSIONS.get(name) != version]

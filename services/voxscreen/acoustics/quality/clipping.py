"""Whether the sound was too loud for the recorder. `recognition` hears a ceiling that is no longer flat."""

from voxscreen.acoustics.audio.framing import Samples
from voxscreen.acoustics.quality import indicators

# Shares of the samples.
_FLAT_SHARE = 0.02
_EGG_FLAT_SHARE = 0.04


def is_cut_flat(recorded: Samples) -> bool:
    return sum(indicators.flat_shares(recorded)) > _FLAT_SHARE


def is_cut_on_both_sides(recorded: Samples) -> bool:
    """An EGG is flat while the folds are apart, so one flat side is no fault."""
    return min(indicators.flat_shares(recorded)) > _EGG_FLAT_SHARE

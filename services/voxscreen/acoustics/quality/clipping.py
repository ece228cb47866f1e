"""Whether the sound was too loud for the recorder."""

from voxscreen.acoustics.audio.framing import Samples
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.acoustics.quality import indicators

# Shares of the samples.
_FLAT_SHARE = 0.02
_EGG_FLAT_SHARE = 0.04
_PILED_SHARE = 0.15
_PILED_ON_BOTH_SIDES_SHARE = 0.025
_TILTED_SHARE = 0.3
# A nearly sinusoidal voice lingers at its peaks by nature.
_SINUSOIDAL_DB = 8


def is_cut_flat(recorded: Samples) -> bool:
    return sum(indicators.clipped_shares(recorded)[:2]) > _FLAT_SHARE


def is_cut_on_both_sides(recorded: Samples) -> bool:
    """An EGG is flat while the folds are apart, so one flat side is no fault."""
    return min(indicators.clipped_shares(recorded)[:2]) > _EGG_FLAT_SHARE


def is_cut_and_blurred(segment: VowelSegment) -> bool:
    """A codec or a filter after the ceiling leaves no flat tops, only samples piled up near it."""
    vowel = segment.vowel
    piled = indicators.clipped_shares(segment.recorded)[2:]
    if sum(piled) > _PILED_SHARE:
        return True
    open_mouth = indicators.formant_db(vowel.spectrum) > indicators.OPEN_MOUTH_DB
    return indicators.purity_db(vowel.spectrum) < _SINUSOIDAL_DB and (
        (min(piled) > _PILED_ON_BOTH_SIDES_SHARE and open_mouth)
        or indicators.tilted_clipped_share(vowel) > _TILTED_SHARE
    )

"""What a phone or a messenger did to a voice that cannot be undone, and so must be named."""

from dataclasses import replace

import numpy as np

from voxscreen.acoustics.audio.framing import decibels, frames
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.clinical import hnr_db
from voxscreen.acoustics.quality.checks import Finding
from voxscreen.acoustics.quality.sides import Side
from voxscreen.results.measures import VoiceMeasures, problem

_MOST_LOST_SHARE = 0.4

# What a hoarse vowel looks like once a suppressor has faded it in and out, and the HNR up to which it may be
# one. The suppressor leaves the remnant clearer than it was, but talk is as clear as that.
_CUT_SHORT_HNR_DB = {"too_short": 16, "no_vowel": 8, "no_voice": 8, "not_a_voice": 8}
_BLOCKS_A_SECOND = 100
# Under the loudest block. No room is as quiet as the first, and a padded file has nothing in between.
_GATED_DB, _FADING_DB = -58, -20
_FEWEST_GATED_BLOCKS, _FEWEST_FADING_BLOCKS = 20, 6

# A voice note's codec adds noise about 20 dB under the voice, which a voice this hoarse drowns.
_HOARSE_HNR_DB = 10
_BLURRED_BY_CODEC = ("jitter_local_pct", "shimmer_local_pct", "hnr_db", "cpps_db", "cape_v_severity")


def with_true_cause(finding: Finding, side: Side) -> Finding:
    """Lost blocks and noise suppression, which a patient cannot mend by holding the vowel for longer."""
    segment = finding.segment
    if segment is None:
        return finding
    if segment.lost_share > _MOST_LOST_SHARE:
        return replace(finding, fault="gaps")
    limit_db = _CUT_SHORT_HNR_DB.get(finding.fault or "") if finding.channel == "voice" else None
    if limit_db and (hnr_db(segment.vowel.pitch) or 0) < limit_db and _is_gated(side):
        return replace(finding, fault="noise_suppression")
    return finding


def _is_gated(side: Side) -> bool:
    """A neural suppressor takes a voice with no pitch for noise, and fades it into utter silence."""
    size = side.rate_hz // _BLOCKS_A_SECOND
    levels_db = decibels(frames(side.samples, size, size).var(axis=1))
    levels_db -= levels_db.max()
    gated = np.count_nonzero(levels_db < _GATED_DB)
    fading = np.count_nonzero(levels_db < _FADING_DB) - gated
    return bool(gated >= _FEWEST_GATED_BLOCKS and fading >= _FEWEST_FADING_BLOCKS)


def as_voice_note(features: ChannelFeatures) -> ChannelFeatures:
    """The codec's noise cannot be told from breath, so a clear voice comes out as a slightly hoarse one."""
    measures = features.measures
    if not isinstance(measures, VoiceMeasures):
        return features
    unreliable = tuple(dict.fromkeys((*measures.unreliable, *_BLURRED_BY_CODEC)))
    doubt = (problem("voice", "voice_note"),) if (measures.hnr_db or 0) >= _HOARSE_HNR_DB else ()
    return replace(
        features,
        measures=measures.model_copy(update={"unreliable": unreliable}),
        problems=(*doubt, *features.problems),
    )

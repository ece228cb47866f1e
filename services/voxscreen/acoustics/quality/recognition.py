"""Three small networks that hear what no single measurement shows.

`identity` tells a person's "ah" from other vowels, an EGG, a wrong playing speed and other sounds.
`clipping` hears a ceiling that a codec has blurred, and `talk` hears speech under the vowel.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from voxscreen.acoustics.audio.framing import Values

WEIGHTS = Path(__file__).with_name("recognition.npz")
FAULTS = {
    "clipping": ("clipping",),
    "identity": ("wrong_vowel", "wrong_channel", "wrong_speed", "not_a_voice"),
    "talk": ("background",),
}
# The log odds of a fault from which it is believed. They lean far towards accepting, as a severely
# disordered voice is unlike most others too.
_SURE = {"clipping": 0.5, "identity": 0.5, "talk": 3.0}
# A whisper whose formants a room or a microphone has weakened is still heard when the odds are this low.
_SURELY_AH = -1.0
_LIKELY_CLIPPING = -1.5
# From these a fault is too likely for a definite outcome, though too unsure to send a patient back for.
_SUSPECTED = {"talk": 1.0, "clipping": -1.0}
SUSPICIONS = tuple(f"possible_{name}" for name in _SUSPECTED)
OPEN_TO_REVIEW = (None, "no_voice", "background")


@dataclass(frozen=True)
class Network:
    """One hidden layer. Each matrix has a row a unit, whose last value is the unit's bias."""

    hidden: Values
    output: Values

    def log_odds(self, traits: Values) -> Values:
        """Of each fault against none."""
        units = np.maximum(np.vecdot(self.hidden, _with_bias(traits)), 0)
        return np.asarray(np.vecdot(self.output, _with_bias(units)))


def _with_bias(values: Values) -> Values:
    return np.concatenate((values, [1]), dtype=np.float32)


@cache
def bundled() -> Mapping[str, Network]:
    with np.load(WEIGHTS) as arrays:
        return {name: Network(arrays[f"{name}.hidden"], arrays[f"{name}.output"]) for name in FAULTS}


def recognised_fault(
    plain: str | None, traits: Mapping[str, Values], networks: Mapping[str, Network]
) -> str | None:
    """The fault that is furthest beyond doubt, or else one of SUSPICIONS, if there is either.

    `plain` is one of OPEN_TO_REVIEW.
    """
    odds = {name: network.log_odds(traits[name]) for name, network in networks.items()}
    doubts = {name: np.logaddexp.reduce(odds[name]) for name in odds}
    if plain == "no_voice" and doubts["identity"] > _SURELY_AH:
        return plain
    surest = max(doubts, key=lambda name: doubts[name] - _SURE[name])
    code = FAULTS[surest][odds[surest].argmax()] if doubts[surest] > _SURE[surest] else None
    if plain == "background":
        code = plain
    # Heavy clipping makes a voice unlike a voice, and fills its spectrum as hiss does.
    least = _SURE["clipping"] if code in (None, "wrong_vowel") else _LIKELY_CLIPPING
    if doubts["clipping"] > least:
        return "clipping"
    likeliest = max(_SUSPECTED, key=lambda name: doubts[name] - _SUSPECTED[name])
    return code or (f"possible_{likeliest}" if doubts[likeliest] > _SUSPECTED[likeliest] else None)

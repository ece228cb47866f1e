"""The files that the demo's devices send."""

from typing import Any

import numpy as np

from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.demo.stories import Story, Visit

_DURATION_S = 2.5
_QUIET_S = 0.3
_LONGEST_S = 8.5
_ROOM_LEVEL = 3e-4
_RATE_HZ = 32_000
# Each setting for a clear voice and for a very hoarse one.
_ENDS = {
    "jitter_pct": (0.2, 3.0),
    "shimmer_pct": (1.5, 12.0),
    "hnr_db": (29.0, 6.0),
    "contact_quotient": (0.48, 0.3),
}


def visit_files(story: Story, visit: Visit, seed: int) -> dict[str, bytes]:
    """Each channel's, or `stereo` with the voice and the EGG, as a clinic's EGG machine writes them."""
    settings: dict[str, Any] = {
        name: float(np.interp(visit.hoarseness, (0, 1), ends)) for name, ends in _ENDS.items()
    }
    settings |= {"f0_hz": story.f0_hz * (1 - 0.15 * visit.hoarseness), "rate_hz": _RATE_HZ, "seed": seed}
    vowel = synthesise(duration_s=0.15 if visit.fault == "too_short" else _DURATION_S, **settings)
    gain = {"silence": 0, "clipping": 40}.get(visit.fault or "", 1)
    quiet = round(_QUIET_S * vowel.rate_hz)
    both = np.pad(np.stack([np.clip(gain * vowel.voice, -1, 1), vowel.egg]), ((0, 0), (quiet, quiet)))
    sides = {"stereo": both} if visit.sender == "clinic" else {"voice": both[0], "egg": both[1]}
    if "phonation" in visit.tasks:
        held = np.pad(synthesise(duration_s=_LONGEST_S, **settings).voice, quiet)
        # Exact zeros count as padding, so without a room the recording would seem to end in mid-breath.
        sides["phonation"] = held + _ROOM_LEVEL * np.random.default_rng(seed).standard_normal(len(held))
    if "speech" in visit.tasks:
        del settings["contact_quotient"]
        sides["speech"] = synthesise_sentences(**settings)
    return {name: encode(samples, vowel.rate_hz, visit.form) for name, samples in sides.items()}

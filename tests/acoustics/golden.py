"""Synthetic recordings whose features release 0.1.0 wrote down in golden.json.

Never write that file again from later code: a clinic's model was fitted on what the release extracted.
"""

from functools import cache

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise

_CLEAR = {"f0_hz": 207, "jitter_pct": 0.3, "shimmer_pct": 2, "hnr_db": 28, "duration_s": 1.5}
_ROUGH = {"f0_hz": 113, "jitter_pct": 1.2, "shimmer_pct": 6, "hnr_db": 16, "duration_s": 2.0, "seed": 1}
_HOARSE = {"f0_hz": 163, "jitter_pct": 2.5, "shimmer_pct": 11, "hnr_db": 7, "duration_s": 1.2, "seed": 2}
RECORDINGS = {
    "clear": ("voice", _CLEAR),
    "rough": ("voice", _ROUGH | {"rate_hz": 50_000}),
    "hoarse": ("voice", _HOARSE | {"rate_hz": 16_000}),
    "long": ("voice", _CLEAR | {"f0_hz": 131, "hnr_db": 22, "duration_s": 5.0, "seed": 3}),
    "clear-narrow": ("voice", _CLEAR | {"rate_hz": 8000}),
    "rough-narrow": ("voice", _ROUGH | {"rate_hz": 8000}),
    "clear-egg": ("egg", _CLEAR),
    "rough-egg-narrow": ("egg", _ROUGH | {"contact_quotient": 0.35, "rate_hz": 8000}),
}


@cache
def recording(name, **changes):
    """The file's bytes, and its channel."""
    channel, settings = RECORDINGS[name]
    vowel = synthesise(**settings | changes)
    return wav_bytes(getattr(vowel, channel), vowel.rate_hz), channel


def pinned(features):
    """Every number that a released model reads, by block."""
    # A narrow band leaves only rounding noise in the high blocks, and no model reads them then.
    arrays = {
        name: values.mean(axis=0) if name == "glcm" else values
        for name, values in features.arrays.items()
        if features.bandwidth_hz > 4000 or not name.startswith("high.")
    }
    measures = {
        name: [value]
        for name, value in features.measures.model_dump().items()
        if isinstance(value, int | float)
    }
    blocks = arrays | measures | {"bandwidth_hz": [features.bandwidth_hz]}
    return {name: [float(f"{value:.5g}") for value in values] for name, values in blocks.items()}

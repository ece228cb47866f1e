"""What the screening model sees of speech: the encoder's activations, averaged over the syllables."""

import numpy as np

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import HOP, RATE_HZ, Samples, quick_size, runs, spectra
from voxscreen.acoustics.descriptors.cooccurrence import cooccurrence_features
from voxscreen.acoustics.descriptors.correntropy import csd_descriptors
from voxscreen.acoustics.encoder.network import Network
from voxscreen.acoustics.measures.vowel import normalised
from voxscreen.acoustics.speech.phrases import Speech

# About as long as a sentence. The cost of a long reading is that of four pieces from all through it.
_LONGEST_PIECE_FRAMES = 300
_MOST_PIECES = 4
# A frame counts half at this level. Below it the room is heard more than the voice.
_HALF_HEARD_DB, _HEARD_WITHIN_DB = -25, 3
# Resamplers and codecs each do something different just below 8 kHz.
_TOP_HZ = (7200, 7600)


def describe(encoder: Network, speech: Speech) -> dict[str, Samples]:
    """The encoder's blocks, and those of the two published methods, which were made for vowels."""
    pieces = describe_pieces(encoder, speech)
    start, end = max(runs(speech.loud), key=lambda run: run[1] - run[0])
    return {
        **{name: pieces[name].mean(axis=0) for name in blocks.SPEECH},
        "glcm": cooccurrence_features(speech.joined[: _MOST_PIECES * _LONGEST_PIECE_FRAMES * HOP], RATE_HZ),
        "csd_screen": csd_descriptors(speech.samples[start * HOP : end * HOP], RATE_HZ)[0],
    }


def describe_pieces(encoder: Network, speech: Speech) -> dict[str, Samples]:
    """Each block as (pieces, values). None depends on level or polarity."""
    samples, level_db = normalised(speech.joined), speech.level_db[speech.spoken]
    heard = 0.5 + 0.5 * np.tanh((level_db - _HALF_HEARD_DB) / (2 * _HEARD_WITHIN_DB))
    count = -(-len(heard) // _LONGEST_PIECE_FRAMES)
    edges = np.linspace(0, len(heard), count + 1).astype(np.intp)
    chosen = np.linspace(0, count - 1, min(count, _MOST_PIECES)).round().astype(np.intp)
    pieces = [
        _pooled(encoder, samples[start * HOP : end * HOP], heard[start:end].astype(np.float32))
        for start, end in zip(edges[chosen], edges[chosen + 1], strict=True)
    ]
    return {name: np.stack([piece[name] for piece in pieces]) for name in blocks.SPEECH}


def _pooled(encoder: Network, samples: Samples, heard: Samples) -> dict[str, Samples]:
    layers = encoder.activations(_low_passed(samples), [block.split(".")[1] for block in blocks.SPEECH])
    shares = np.interp(np.linspace(0, 1, len(layers[0])), np.linspace(0, 1, len(heard)), heard)
    shares = (shares / shares.sum()).astype(np.float32)
    pooled = {}
    for block, layer in zip(blocks.SPEECH, layers, strict=True):
        # Not `@`, whose sums may be split over threads.
        mean = np.einsum("f,fu", shares, layer)
        pooled[block] = (
            mean if block.endswith("mean") else np.sqrt(np.einsum("f,fu", shares, (layer - mean) ** 2))
        )
    return pooled


def _low_passed(samples: Samples) -> Samples:
    size = quick_size(len(samples) + HOP)
    gain = np.interp(np.fft.rfftfreq(size, 1 / RATE_HZ), _TOP_HZ, (1, 0))
    spectrum = spectra(samples, size) * gain.astype(np.float32)
    return np.asarray(np.fft.irfft(spectrum, norm="ortho")[: len(samples)], np.float32)

"""What the screening model sees of speech: the encoder's activations, averaged over the syllables."""

import numpy as np
from threadpoolctl import threadpool_limits

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import HOP, RATE_HZ, Samples, runs
from voxscreen.acoustics.descriptors.cooccurrence import cooccurrence_features
from voxscreen.acoustics.descriptors.correntropy import csd_descriptors
from voxscreen.acoustics.encoder import network
from voxscreen.acoustics.measures.vowel import normalised
from voxscreen.acoustics.speech.phrases import Speech

# About as long as a sentence. The cost of a long reading is that of four pieces from all through it.
_LONGEST_PIECE_FRAMES = 300
_MOST_PIECES = 4
# A frame counts half at this level. Below it the room is heard more than the voice.
_HALF_HEARD_DB, _HEARD_WITHIN_DB = -25, 3
# Resamplers and codecs each do something different just below 8 kHz.
_TOP_HZ = (7200, 7600)


def describe(weights: network.Weights, speech: Speech) -> dict[str, Samples]:
    """The encoder's blocks, and those of the two published methods, which were made for vowels."""
    pieces = describe_pieces(weights, speech)
    start, end = max(runs(speech.loud), key=lambda run: run[1] - run[0])
    return {
        **{name: pieces[name].mean(axis=0) for name in blocks.SPEECH},
        "glcm": cooccurrence_features(speech.joined[: _MOST_PIECES * _LONGEST_PIECE_FRAMES * HOP], RATE_HZ),
        "csd_screen": csd_descriptors(speech.samples[start * HOP : end * HOP], RATE_HZ)[0],
    }


def describe_pieces(weights: network.Weights, speech: Speech) -> dict[str, Samples]:
    """Each block as (pieces, values). None depends on level or polarity."""
    samples, level_db = normalised(speech.joined), speech.level_db[speech.spoken]
    heard = 0.5 + 0.5 * np.tanh((level_db - _HALF_HEARD_DB) / (2 * _HEARD_WITHIN_DB))
    count = -(-len(heard) // _LONGEST_PIECE_FRAMES)
    edges = np.linspace(0, len(heard), count + 1).astype(np.intp)
    chosen = np.linspace(0, count - 1, min(count, _MOST_PIECES)).round().astype(np.intp)
    # Sums split over threads may round differently with the number of cores.
    with threadpool_limits(1):
        pieces = [
            _pooled(weights, samples[start * HOP : end * HOP], heard[start:end].astype(np.float32))
            for start, end in zip(edges[chosen], edges[chosen + 1], strict=True)
        ]
    return {name: np.stack([piece[name] for piece in pieces]) for name in blocks.SPEECH}


def _pooled(weights: network.Weights, samples: Samples, heard: Samples) -> dict[str, Samples]:
    layers = dict(network.activations(weights, _low_passed(samples)))
    shares = np.interp(np.linspace(0, 1, len(layers["state0"])), np.linspace(0, 1, len(heard)), heard)
    shares = (shares / shares.sum()).astype(np.float32)
    pooled = {}
    for block in blocks.SPEECH:
        _, layer, summary = block.split(".")
        mean = shares @ layers[layer]
        pooled[block] = mean if summary == "mean" else np.sqrt(shares @ np.square(layers[layer] - mean))
    return pooled


def _low_passed(samples: Samples) -> Samples:
    size = 1 << (len(samples) + HOP).bit_length()
    gain = np.interp(np.fft.rfftfreq(size, 1 / RATE_HZ), _TOP_HZ, (1, 0))
    return np.fft.irfft(np.fft.rfft(samples, size) * gain)[: len(samples)].astype(np.float32)

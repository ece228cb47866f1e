"""The first layers of wav2vec 2.0 (Baevski and others, 2020), in numpy."""

from collections.abc import Iterator, Mapping

import numpy as np

from voxscreen.acoustics.audio.framing import Samples, batches, frames, padded

Weights = Mapping[str, Samples]
"""By their published names. A convolution's are (outputs, taps, inputs)."""

LAYERS = 3
"""Of the twelve. The later ones know more of the words and less of the voice."""

_CONVOLUTIONS = 7
_FIRST_TAPS, _FIRST_STRIDE = 10, 5
_POSITION_GROUPS = 16
_HEADS = 12
_EPSILON = 1e-5
# Values that stay in the processor's cache through the steps of one activation.
_CACHED_VALUES = 1 << 15


def activations(weights: Weights, samples: Samples) -> Iterator[tuple[str, Samples]]:
    """Each layer's name and its (frames, units), from (samples,) at 16 kHz. A frame is 20 ms.

    Memory grows by 10 MB for each second, so give it a few seconds at a time.
    """
    signal = _first_convolution(weights, (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7))
    for layer in range(1, _CONVOLUTIONS):
        signal = _halved(signal, weights[f"feature_extractor.conv_layers.{layer}.conv.weight"])
    signal = _normalised(weights, "feature_projection.layer_norm", signal)
    state = _dense(weights, "feature_projection.projection", signal)
    state = _normalised(weights, "encoder.layer_norm", state + _positions(weights, state))
    yield "state0", state
    for layer in range(LAYERS):
        name = f"encoder.layers.{layer}"
        attended = _attention(weights, f"{name}.attention", state)
        state = _normalised(weights, f"{name}.layer_norm", state + attended)
        widened = _gelu(_dense(weights, f"{name}.feed_forward.intermediate_dense", state))
        yield f"units{layer + 1}", widened
        narrowed = _dense(weights, f"{name}.feed_forward.output_dense", widened)
        state = _normalised(weights, f"{name}.final_layer_norm", state + narrowed)
        yield f"state{layer + 1}", state


def _first_convolution(weights: Weights, samples: Samples) -> Samples:
    """Each filter's output is standardised over time. Being linear, that is done to the filter instead."""
    name = "feature_extractor.conv_layers.0"
    rows = frames(samples, _FIRST_TAPS, _FIRST_STRIDE).astype(np.float64)
    rows -= rows.mean(axis=0)
    filters = weights[f"{name}.conv.weight"][:, :, 0]
    variance = np.vecdot(filters @ (rows.T @ rows / len(rows)), filters)
    gain = weights[f"{name}.layer_norm.weight"] / np.sqrt(variance + _EPSILON)
    affine = np.vstack((filters.T * gain, weights[f"{name}.layer_norm.bias"]), dtype=np.float32)
    return _gelu(np.column_stack((rows, np.ones(len(rows)))).astype(np.float32) @ affine)


def _halved(signal: Samples, filters: Samples) -> Samples:
    """A convolution of two or three taps with a stride of two. Pairs of rows already lie side by side."""
    outputs, taps, inputs = filters.shape
    count = (len(signal) - taps) // 2 + 1
    result = signal[: 2 * count].reshape(count, 2 * inputs) @ filters[:, :2].reshape(outputs, -1).T
    if taps > 2:
        result += signal[2::2][:count] @ filters[:, 2].T
    return _gelu(result)


def _positions(weights: Weights, state: Samples) -> Samples:
    name = "encoder.pos_conv_embed.conv"
    filters = weights[f"{name}.weight"]
    _, taps, inputs = filters.shape
    result = np.empty_like(state)
    for group in batches(_POSITION_GROUPS * inputs, inputs):
        signal = padded(state[:, group].ravel(), taps // 2 * inputs, (taps // 2 - 1) * inputs)
        rows = np.ascontiguousarray(frames(signal, taps * inputs, inputs))
        result[:, group] = rows @ filters[group].reshape(inputs, -1).T
    return _gelu(result + weights[f"{name}.bias"])


def _attention(weights: Weights, name: str, state: Samples) -> Samples:
    queries, keys, values = (
        _dense(weights, f"{name}.{part}_proj", state).reshape(len(state), _HEADS, -1).swapaxes(0, 1)
        for part in "qkv"
    )
    scores = queries @ keys.mT * queries.shape[-1] ** -0.5
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed = shares @ values / shares.sum(axis=-1, keepdims=True)
    return _dense(weights, f"{name}.out_proj", mixed.swapaxes(0, 1).reshape(state.shape))


def _dense(weights: Weights, name: str, rows: Samples) -> Samples:
    result = rows @ weights[f"{name}.weight"].T
    result += weights[f"{name}.bias"]
    return result


def _normalised(weights: Weights, name: str, rows: Samples) -> Samples:
    centred: Samples = rows - rows.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred) / rows.shape[1] + _EPSILON)[:, None]
    return centred * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _gelu(rows: Samples) -> Samples:
    """In place, by the usual approximation with tanh, since numpy has no error function."""
    values = rows.ravel()
    for batch in batches(len(values), _CACHED_VALUES):
        part = values[batch]
        gate = part * part
        gate *= 0.035677408
        gate += 0.79788456
        gate *= part
        np.tanh(gate, out=gate)
        gate += 1
        part *= 0.5
        part *= gate
    return rows

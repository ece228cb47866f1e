import numpy as np
import pytest

from voxscreen.acoustics.encoder.network import activations

# The first units of frames 0 and 12, as Wav2Vec2Model of the transformers package gives them.
REFERENCE = {
    "state0": [[0.419, -0.086, -0.223], [0.242, 0.242, -0.405]],
    "state2": [[0.12, -0.012, -0.008], [0.085, -0.101, 0.147]],
    "state3": [[-0.16, -0.145, 0.151], [0.137, -0.055, 0.096]],
}


def test_the_layers_are_those_of_the_reference_implementation(encoder):
    times_s = np.arange(8000) / 16_000
    pulses = np.sin(2 * np.pi * (120 * times_s + 60 * times_s**2)) ** 9 * np.sin(2 * np.pi * 3 * times_s)
    layers = dict(activations(encoder, pulses.astype(np.float32)))
    for name, expected in REFERENCE.items():
        assert layers[name][::12, :3] == pytest.approx(np.array(expected), abs=0.005)

import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from safetensors import safe_open

from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.encoder import convolutions, graph
from voxscreen.acoustics.encoder.network import Network
from voxscreen.acoustics.encoder.nodes import Nodes
from voxscreen.acoustics.encoder.rounding import rounded
from voxscreen.acoustics.encoder.weights import FOLDER_VARIABLE, REPOSITORY, REVISION, weights_path

# The first units of frames 0 and 12, as Wav2Vec2Model of the transformers package gives them.
REFERENCE = {
    "state0": [[0.419, -0.086, -0.223], [0.242, 0.242, -0.405]],
    "state2": [[0.12, -0.012, -0.008], [0.085, -0.101, 0.147]],
}


@pytest.fixture
def exact(encoder, tmp_path, monkeypatch):
    """The same graph with every channel, and no whole numbers but in the two outermost positions."""
    published = try_to_load_from_cache(REPOSITORY, "model.safetensors", revision=REVISION)
    if not published:
        pytest.skip("needs the hub's own cache")
    unrounded = {}

    def remembered(weights):
        found = rounded(weights)
        unrounded[id(found.whole)] = found, np.float32(weights)
        return found

    def product(self, rows, weights, zero, taps=1):
        parts = self.under_taps(rows, taps, 2) if taps > 1 else [rows]
        return self.add("MatMul", self.add("Concat", *parts, axis=1), unrounded[id(weights.whole)][1])

    monkeypatch.setattr(Nodes, "product", product)
    monkeypatch.setattr(graph, "rounded", remembered)
    monkeypatch.setattr(convolutions, "rounded", remembered)
    monkeypatch.setattr(convolutions, "compensated", lambda weights, inputs, kept: remembered(weights))
    monkeypatch.setattr(convolutions, "_BENT_CHANNELS", 512)
    monkeypatch.setattr(graph, "_EXACT_REACH", 63)
    with safe_open(published, "numpy") as stored:
        (tmp_path / "exact").write_bytes(graph.serialised(lambda name: stored.get_tensor(f"wav2vec2.{name}")))
    yield Network(tmp_path / "exact")
    (tmp_path / "exact").unlink()


def test_the_layers_are_those_of_the_reference_implementation_but_for_rounding(encoder, exact):
    times_s = np.arange(8000) / 16_000
    pulses = np.sin(2 * np.pi * (120 * times_s + 60 * times_s**2)) ** 9 * np.sin(2 * np.pi * 3 * times_s)
    layers = exact.activations(pulses.astype(np.float32), list(REFERENCE))
    for layer, expected in zip(layers, REFERENCE.values(), strict=True):
        assert layer[::12, :3] == pytest.approx(np.array(expected), abs=0.005)

    said = synthesise_sentences(rate_hz=16_000)[:48_000]
    for name in ("state2", "units3"):
        found, wanted = (each.activations(said, [name])[0].mean(axis=0) for each in (encoder, exact))
        assert (found - wanted).std() < 0.18 * wanted.std()


def test_the_runtime_keeps_no_identity_to_report_to_its_maker(encoder, tmp_path):
    loading = "from voxscreen.acoustics.encoder.weights import load_encoder; assert load_encoder()"
    env = {"HOME": tmp_path, FOLDER_VARIABLE: weights_path().parent}
    subprocess.run([sys.executable, "-c", loading], env=env, cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())

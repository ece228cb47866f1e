"""The page's FLAC encoder, run in Node, against the decoder that the server uses."""

import subprocess
from pathlib import Path

import numpy as np
import soundfile

import voxscreen
from voxscreen.acoustics.audio.decoding import decode

ENCODER = Path(voxscreen.__file__).parent / "gateway/web/shared/sitting/flac.js"
SCRIPT = f"""
import {{ readFileSync }} from "node:fs";
import {{ flacFile }} from "{ENCODER.as_uri()}";
const samples = new Float32Array(new Uint8Array(readFileSync(0)).buffer);
const file = flacFile([samples.subarray(0, 777), samples.subarray(777)], 48000, 0);
process.stdout.write(new Uint8Array(await file.arrayBuffer()));
"""
BLOCK, STEP = 4096, 2.0**-23


def encoded(node, samples):
    command = [node, "--input-type=module", "--eval", SCRIPT]
    return subprocess.run(
        command, input=samples.astype("<f4").tobytes(), capture_output=True, check=True
    ).stdout


def test_every_kind_of_sound_comes_back_to_the_last_bit(node, tmp_path):
    random = np.random.default_rng(0)
    tone = np.sin(np.arange(BLOCK) / 30)
    kinds = [
        *(level * random.uniform(-1, 1, BLOCK) for level in (0, 1e-7, 1e-4, 1)),
        *(level * tone for level in (1e-5, 0.5, 1.3)),
        np.round(tone * 3000) / 2**15,
        np.resize([1.0, -1.0], BLOCK),
        np.full(BLOCK, -1.0),
        np.eye(1, BLOCK, 99)[0],
    ]
    # A frame's number takes a second byte from 128 on, and the last frame has a single sample.
    samples = np.concatenate([*kinds, np.zeros(120 * BLOCK), tone, [0.25]]).astype(np.float32)
    (tmp_path / "all.flac").write_bytes(data := encoded(node, samples))
    sound = decode(data)
    assert sound.rate_hz == 48_000
    for decoded in (sound.sides[0], soundfile.read(tmp_path / "all.flac")[0]):
        assert np.abs(decoded - np.clip(samples, -1, 1 - STEP)).max() <= STEP / 2

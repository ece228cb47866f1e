"""The page's FLAC encoder, run in Node, against the decoder that the server uses."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxscreen
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.synthesis import synthesise

ENCODER = Path(voxscreen.__file__).parent / "gateway/web/shared/sitting/flac.js"
SCRIPT = f"""
import {{ readFileSync }} from "node:fs";
import {{ flacFile }} from "{ENCODER.as_uri()}";
const samples = new Float32Array(new Uint8Array(readFileSync(0)).buffer);
const file = flacFile([samples.subarray(0, 777), samples.subarray(777)], 48000, 0);
process.stdout.write(new Uint8Array(await file.arrayBuffer()));
"""
BLOCK, RATE_HZ = 4096, 48_000


def encoded(node, samples):
    command = [node, "--input-type=module", "--eval", SCRIPT]
    return subprocess.run(
        command, input=samples.astype("<f4").tobytes(), capture_output=True, check=True
    ).stdout


def decoded(data):
    """libFLAC also checks each frame's sum, which FFmpeg does not."""
    sound = decode(data)
    assert sound.rate_hz == RATE_HZ
    assert np.array_equal(sound.sides[0], soundfile.read(io.BytesIO(data), dtype="float32")[0])
    return sound.sides[0]


@pytest.mark.parametrize("last", [1, 2, 13])
def test_every_kind_of_sound_comes_back_to_the_last_step(node, last):
    random = np.random.default_rng(0)
    tone = np.sin(np.arange(BLOCK) / 30)
    kinds = [
        *(level * random.uniform(-1, 1, BLOCK) for level in (0, 1e-7, 1e-4, 1)),
        *(level * tone for level in (1e-5, 0.5, 1.3)),
        np.round(tone * 3000) / 2**15,
        np.resize([1.0, -1.0], BLOCK),
        np.full(BLOCK, -1.0),
        np.eye(1, BLOCK, 99)[0],
        # What the taper hides from the predictor.
        np.append(random.uniform(-1, 1, 20), tone[20:] / 1000),
    ]
    # A frame's number takes a second byte from 128 on, and the last frame is too short to predict in full.
    samples = np.concatenate([*kinds, np.zeros(120 * BLOCK), tone, tone[-last:]]).astype(np.float32)
    step = 2.0**-16
    assert np.abs(decoded(encoded(node, samples)) - np.clip(samples, -1, 1 - step)).max() <= step / 2


@pytest.mark.parametrize("samples", [np.zeros(2 * BLOCK), np.array([0.25, -0.5])])
def test_a_recording_with_no_noise_to_measure_is_kept(node, samples):
    assert np.array_equal(decoded(encoded(node, samples)), samples)


def at_home(level_db):
    """Two seconds of the room, 40 dB under a vowel."""
    vowel = synthesise(duration_s=2, rate_hz=RATE_HZ, f0_hz=170, seed=5).voice
    heard = np.pad(vowel / vowel.std(), (2 * RATE_HZ, 0))
    heard += 0.01 * np.random.default_rng(0).standard_normal(len(heard))
    return (heard * 10 ** (level_db / 20)).astype(np.float32)


@pytest.mark.parametrize("level_db", [-60, -18])
def test_rounding_stays_far_under_the_room_and_takes_few_bits(node, level_db):
    samples = at_home(level_db)
    data = encoded(node, samples)
    assert 20 * np.log10(samples[:RATE_HZ].std() / (decoded(data) - samples).std()) > 23
    assert 8 * len(data) / len(samples) < 6


@pytest.mark.parametrize("damage", ["none", "clipping", "gaps", "narrow_band"])
def test_a_recording_gets_the_report_that_its_own_samples_get(node, damage):
    samples = at_home(-30)
    in_a_gap = (np.arange(len(samples)) > 2.1 * RATE_HZ) & (np.arange(len(samples)) % 9600 < 4800)
    samples = {
        "none": samples,
        "clipping": samples.clip(-0.03, 0.03),
        "gaps": np.where(in_a_gap, 0, samples),
        "narrow_band": resample(resample(samples, RATE_HZ, 8000), 8000, RATE_HZ),
    }[damage]
    sent, exact = voxscreen.analyze(encoded(node, samples)), voxscreen.analyze(samples, rate_hz=RATE_HZ)
    assert [problem.code for problem in sent.problems] == ([] if damage == "none" else [damage])
    assert (sent.outcome, sent.problems) == (exact.outcome, exact.problems)
    assert sent.probability == pytest.approx(exact.probability, abs=0.005)

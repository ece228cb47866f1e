"""The command line, timed as whole processes."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import praat
from benchmarks.load import deployed
from benchmarks.measuring import table, vowel_files
from tests.support import sounds
from tests.support.deployment import VOXSCREEN, environment
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.audio.synthesis import synthesise

# What the long commands make is worth keeping.
KEPT = Path("build/benchmarks")
LIBRARY = "import sys, voxscreen; print(voxscreen.analyze(sys.argv[1]))"


def _run(*command):
    # Each contender gets Python's bytecode cache, and is spared starting BLAS's threads.
    env = environment() | {"PYTHONDONTWRITEBYTECODE": "", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env)


def _children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _timed(*command):
    """Its output, and its seconds by the clock and of CPU, workers included."""
    started, before = time.perf_counter(), _children_cpu_s()
    output = _run(*command).stdout
    return output, time.perf_counter() - started, _children_cpu_s() - before


def _one_file(paths, speech):
    commands = {
        "`voxscreen analyze FILE`": (VOXSCREEN, "analyze"),
        "a Parselmouth script for the same file": (sys.executable, praat.__file__),
        "a script that calls `voxscreen.analyze`": (sys.executable, "-c", LIBRARY),
        "`voxscreen analyze FILE --speech FILE`, with 2 s": (VOXSCREEN, "analyze", "--speech", speech),
        "`voxscreen --help`": (VOXSCREEN, "--help"),
    }
    # They take turns, and the first turn only fills the caches.
    _, *turns = ([_timed(*each, path)[1:] for each in commands.values()] for path in [paths[0], *paths])
    rows = [
        (name, *(1000 * median(seconds) for seconds in zip(*times, strict=True)))
        for name, times in zip(commands, zip(*turns, strict=True), strict=True)
    ]
    ratio = median(theirs[0] / ours[0] for ours, theirs, *_ in turns)
    table(f"One file as a whole process: {ratio:.2f} times as fast", ("command", "ms", "CPU ms"), rows)


def _uploads(folder):
    paths = [folder / f"stereo-{number}.wav" for number in range(51)]
    for seed, path in enumerate(paths):
        vowel = synthesise(duration_s=3, rate_hz=50_000, f0_hz=170, seed=seed)
        path.write_bytes(wav_bytes(np.stack((vowel.voice, vowel.egg)), vowel.rate_hz))
        # A file that has just been written may still be growing, and is waited for.
        os.utime(path, (time.time() - 60,) * 2)
    with deployed("embedded") as clinic:
        clinician, state = clinic.new_user(), ("--state-dir", folder / "device")
        address = clinician.offer_pairing(clinician.enrol(), "egg")["pairing_url"]
        yield "`device pair`", *_timed(VOXSCREEN, "device", "pair", address, "--consent", *state)[1:]
        for files in (paths[:1], paths[1:]):
            name = f"`device upload` of {len(files)} × 3 s of voice and EGG, until each is checked"
            yield name, *_timed(VOXSCREEN, "device", "upload", *files, *state)[1:]


def _new_speakers(folder, count):
    """Synthetic, since `recalibrate` leaves out the corpora's speakers, whom the model was fitted on."""
    lines = ["speaker,label,voice"]
    for seed in range(count):
        (folder / f"new-{seed}.wav").write_bytes(sounds.voice(hoarse=seed % 2, seed=seed))
        lines.append(f"{seed},{('healthy', 'pathological')[seed % 2]},new-{seed}.wav")
    (manifest := folder / f"{count}.csv").write_text("\n".join(lines))
    return manifest


def _many_files(options, folder):
    commands = {}
    for count in (90,) if options.quick else (90, 1000):
        manifest, name = _new_speakers(folder, count), f"{count:,} synthetic vowels"
        commands[f"`analyze --manifest` on {name}"] = "analyze", "--json", "--manifest", manifest
        commands[f"`recalibrate` on {name}"] = "recalibrate", manifest, "--out", folder / "recalibrated.npz"
    if manifests := sorted(options.corpora.glob("*/manifest.csv")):
        svd = options.corpora / "svd/manifest.csv"
        commands["`analyze --manifest` on `svd`"] = "analyze", "--json", "--manifest", svd
    if manifests and not options.quick:
        report = KEPT / "evaluation.html"
        commands["`train` on all corpora"] = "train", *manifests, "--force", "--out", KEPT / "model.npz"
        commands["`evaluate` on all corpora"] = "evaluate", *manifests, "--out", report, "--json"
    KEPT.mkdir(parents=True, exist_ok=True)
    for name, arguments in commands.items():
        output, *seconds = _timed(VOXSCREEN, *arguments)
        (KEPT / f"{arguments[0]}.out").write_text(output)
        yield name, *seconds


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths, speech = vowel_files(options, folder, 7 if options.quick else 21), folder / "speech.wav"
        said = synthesise_sentences(f0_hz=170, sentences=2, rate_hz=25_000)
        speech.write_bytes(wav_bytes(said[:50_000], 25_000))
        _one_file(paths, speech)
        table("The uploader", ("command", "s", "CPU s"), _uploads(folder))
        table("Many files", ("command", "s", "CPU s"), _many_files(options, folder))

"""The command line, timed as whole processes."""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import praat
from benchmarks.measuring import elapsed_ms, median_ms, table, vowel_files
from tests.support.deployment import VOXSCREEN, environment

# What the long commands make is worth keeping.
KEPT = Path("build/benchmarks")


def _run(*command):
    # "After the first run" means with Python's bytecode cache in place.
    env = environment() | {"PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env)


def _children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _long_command(name, *arguments):
    before = _children_cpu_s()
    KEPT.mkdir(parents=True, exist_ok=True)
    output = KEPT / f"{arguments[0]}.out"
    seconds = elapsed_ms(lambda: output.write_text(_run(VOXSCREEN, *arguments).stdout)) / 1000
    return name, seconds, (_children_cpu_s() - before) / seconds


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = vowel_files(options, folder, 7)
        ours = median(median_ms(partial(_run, VOXSCREEN, "analyze", path), 3) for path in paths)
        theirs = median(median_ms(partial(_run, sys.executable, praat.__file__, path), 3) for path in paths)
        imports = _run(sys.executable, "-X", "importtime", "-m", "voxscreen", "--help").stderr
        rows = [
            ("`voxscreen analyze FILE`", ours),
            ("a Parselmouth script for the same file", theirs),
            (
                f"`voxscreen --help` (loads numpy: {'numpy' in imports})",
                median_ms(partial(_run, VOXSCREEN, "--help")),
            ),
        ]
        table(f"One file as a whole process: {theirs / ours:.2f} times as fast", ("command", "ms"), rows)

        if manifests := sorted(options.corpora.glob("*/manifest.csv")):
            long = [
                (
                    "`analyze --manifest` on `svd`",
                    "analyze",
                    "--json",
                    "--manifest",
                    options.corpora / "svd/manifest.csv",
                )
            ]
            if not options.quick:
                long.append(("`train` on all corpora", "train", *manifests, "--out", KEPT / "model.npz"))
                long.append(
                    (
                        "`evaluate` on all corpora",
                        "evaluate",
                        *manifests,
                        "--out",
                        KEPT / "evaluation.html",
                        "--json",
                    )
                )
            table(
                "Many files", ("command", "seconds", "cores in use"), (_long_command(*each) for each in long)
            )

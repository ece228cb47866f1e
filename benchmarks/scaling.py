"""Whether time and memory grow faster than the recording, by length, rate and codec."""

import tracemalloc
from functools import partial

from threadpoolctl import threadpool_limits

import voxscreen
from benchmarks.measuring import cpu_ms, table
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.synthesis import synthesise

CASES = (
    *(("wav", rate_hz) for rate_hz in (8000, 48_000, 192_000)),
    *((form, 48_000) for form in ("flac", "aiff", "caf", "nsp", "m4a", "mp3", "ogg", "webm")),
    ("3gp", 16_000),
)


def _cost(data):
    milliseconds = cpu_ms(partial(voxscreen.analyze, data), 3)
    tracemalloc.start()
    outcome = voxscreen.analyze(data).outcome
    peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return f"{milliseconds:.0f} ms, {peak_mb:.0f} MB" + (" (retake)" if outcome == "retake" else "")


def run(options):
    lengths_s, voices = (0.5, 3, 12) if options.quick else (0.5, 3, 30, 119.9), {}

    def row(form, rate_hz):
        for duration_s in lengths_s:
            if (rate_hz, duration_s) not in voices:
                voices[rate_hz, duration_s] = synthesise(
                    duration_s=duration_s, rate_hz=rate_hz, seed=11
                ).voice
            yield _cost(encode(voices[rate_hz, duration_s], rate_hz, form))

    header = ("file", *(f"{duration_s:.3g} s" for duration_s in lengths_s))
    rows = ((f"{form}, {rate_hz // 1000} kHz", *row(form, rate_hz)) for form, rate_hz in CASES)
    with threadpool_limits(1):
        table(
            "`voxscreen.analyze` on one unbroken synthetic vowel: CPU time and peak array memory",
            header,
            rows,
        )

"""Upload to decision beside release 0.1.0. Both run at once, and take turns at each upload."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.load import SHAPES, Client, Upload, cpu_s, deployed, wait_until_drained
from benchmarks.measuring import table
from benchmarks.services import latencies_ms
from tests.support.release import Release


def _sender(clinic):
    clinician = clinic.new_user()
    return partial(latencies_ms, Client(clinic, clinician), [clinician.enrol()])


def _one_turn(deployment, send, upload):
    """The time to the decision, and each service's CPU time until the clinician has been told."""
    before = cpu_s(deployment)
    (milliseconds,) = send(upload, 1)
    wait_until_drained(deployment, every_s=0.05)
    return milliseconds, {name: 1000 * (after - before[name]) for name, after in cpu_s(deployment).items()}


def _race(clinics, count):
    """One patient sends them all, so that the trend has a history to read."""
    for files, stereo in (("two files", False), ("a stereo file", True)):
        upload = Upload(3, ["voice", "egg"], stereo=stereo)
        senders = [partial(_one_turn, clinic.deployment, _sender(clinic), upload) for clinic in clinics]
        _, *turns = ([send() for send in senders] for _ in range(count + 1))
        sides = list(zip(*turns, strict=True))
        yield f"{files}: upload to decision, median ms", *(median(ms for ms, _ in side) for side in sides)
        for name in sides[0][0][1]:
            yield f"CPU ms, {name}", *(sum(spent[name] for _, spent in side) / count for side in sides)


def run(options):
    with tempfile.TemporaryDirectory() as folder:
        release = Release(Path(folder))
        for shape in options.shape or SHAPES:
            with deployed(shape) as today, deployed(shape, release) as released:
                rows = _race((today, released), 20 if options.quick else 100)
                table(f"3 s of voice and EGG, {shape}", ("", "today", "release 0.1.0"), rows)

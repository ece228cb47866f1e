"""Whether signal workers scale out, what a sitting costs each stage, and what it leaves stored.

Two cores cannot run two workers and all else at once. So a backlog is uploaded while the workers are held,
and the signal workers, each pinned to a core with its helpers, then clear it before the ML worker goes on.
"""

import os
import signal
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import sqlalchemy as sa

from benchmarks.load import Client, Upload, cpu_s, deployed, forget_peak, peak_mb, roots, wait_until_drained
from benchmarks.measuring import elapsed_ms, table
from benchmarks.services import send_all
from tests.support.deployment import eventually
from voxscreen.backup.contents import TABLES
from voxscreen.clinic.tables import recordings

WORKERS = "signal-worker", "signal-worker-2"
_UNEXTRACTED = sa.select(sa.func.count()).where(
    recordings.c.state == "pending", recordings.c.features.is_(None)
)


def _pin(service, core):
    for process in (service, *service.children(recursive=True)):
        for thread in process.threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, {core})


@contextmanager
def _held(deployment, *names):
    for name in names:
        deployment.processes[name].send(signal.SIGSTOP)
    try:
        yield
    finally:
        for name in names:
            deployment.processes[name].send(signal.SIGCONT)


def _per_second(deployment, connection, send, count, workers):
    with _held(deployment, "ml-worker", *WORKERS[workers:]):
        with _held(deployment, *WORKERS[:workers]):
            send(count)
        milliseconds = elapsed_ms(partial(eventually, lambda: not connection.scalar(_UNEXTRACTED), 900, 0.1))
    wait_until_drained(deployment)
    return 1000 * count / milliseconds


def _stored_kb(connection):
    """The tables and their indexes, packed."""
    connection.exec_driver_sql(f"VACUUM FULL {', '.join(TABLES)}")
    return sum(connection.scalar(sa.select(sa.func.pg_total_relation_size(name))) for name in TABLES) / 1000


def _review_all(client):
    while waiting := client.get("/v1/assessments?reviewed=false")["items"]:
        for item in waiting:
            client.get(path := f"/v1/assessments/{item['id']}")
            review = {"revision": 1, "verdict": "healthy", "message": "Your voice sounds well. " * 4}
            client.send("POST", f"{path}/review", review)


def _measure(clinic, connection, upload, count):
    deployment, clinician = clinic.deployment, clinic.new_user()
    send = partial(send_all, clinic, clinician, [clinician.enrol() for _ in range(10)], upload)
    rate, sittings = partial(_per_second, deployment, connection, send), 3 * count
    rate(8, 2)
    connection.execute(sa.update(recordings).values(features=None))
    empty_kb, before = _stored_kb(connection), cpu_s(deployment)
    one, two = rate(count, 1), rate(2 * count, 2)
    spent = {name: 1000 * (after - before[name]) / sittings for name, after in cpu_s(deployment).items()}
    spent[WORKERS[0]] += spent.pop(WORKERS[1])
    yield from {"a second, one worker": one, "a second, two workers": two, "two over one": two / one}.items()
    yield from ((f"CPU ms, {name}", milliseconds) for name, milliseconds in spent.items())
    yield "CPU ms, all", sum(spent.values())
    _review_all(Client(clinic, clinician))
    wait_until_drained(deployment)
    yield "audio, kB", len(upload.body) / 1000
    yield "rows and indexes once reviewed, kB", (_stored_kb(connection) - empty_kb) / sittings
    connection.execute(sa.update(recordings).values(features=None))
    yield "the same without features, kB", (_stored_kb(connection) - empty_kb) / sittings


def _memory(clinic):
    worker, clinician = psutil.Process(clinic.deployment.processes[WORKERS[0]].popen.pid), clinic.new_user()
    longest = Upload(3, ["voice", "speech"], reading_s=119.9)
    for count in (1, 4):
        forget_peak(worker)
        send_all(clinic, clinician, [clinician.enrol()], longest, count)
        wait_until_drained(clinic.deployment)
        assert all(item["probability"] for item in clinician.items("/v1/assessments"))
        yield count, peak_mb(worker)


def run(options):
    sittings = {
        "3 s vowel, 10 s reading": (Upload(3, ["voice", "speech"]), 30),
        "3 s vowel, EGG": (Upload(3, ["voice", "egg"]), 80),
    }
    with deployed("compose") as clinic:
        clinic.deployment.add_replica(WORKERS[0])
        for name, core in zip(WORKERS, sorted(os.sched_getaffinity(0)), strict=False):
            _pin(roots(clinic.deployment)[name], core)
        with (
            clinic.deployment.engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection
        ):
            columns = [
                dict(_measure(clinic, connection, upload, count if options.quick else 5 * count))
                for upload, count in sittings.values()
            ]
        rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
        table("One sitting, compose", ("", *sittings), rows)
        clinic.deployment.remove(WORKERS[1])
        table(
            "A signal worker and its helpers", ("readings of 120 s", "peak MB (target 600)"), _memory(clinic)
        )

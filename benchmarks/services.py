"""The running services: latency, throughput, polling dashboards, the cost of idling, and rarer requests."""

import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.load import SHAPES, Client, Upload, cpu_s, deployed, wait_until_drained
from benchmarks.measuring import elapsed_ms, median_ms, p99, table
from benchmarks.rare_requests import SETTINGS, rare_requests
from tests.support.oidc_provider import Provider
from tests.support.receivers import webhook_receiver

SENDERS = 8
DASHBOARDS, POLL_EVERY_S = 200, 5


def latencies_ms(client, patients, upload, count):
    times = []
    for patient, _ in zip(cycle(patients), range(count)):
        times.append(elapsed_ms(partial(client.decide, patient, upload)))
        # Patients do not arrive the instant that the last one's mail is being sent.
        time.sleep(0.05)
    return times


def send_all(clinic, clinician, patients, upload, count):
    def send(number):
        client = Client(clinic, clinician)
        for turn in range(number, count, SENDERS):
            client.upload(patients[turn % len(patients)], upload)

    with ThreadPoolExecutor(SENDERS) as threads:
        list(threads.map(send, range(SENDERS)))


def burst(clinic, clinician, patients, upload, count):
    """Assessments a second, from the first upload until the last clinician has been told."""
    before, started = wait_until_drained(clinic.deployment), time.perf_counter()
    send_all(clinic, clinician, patients, upload, count)
    assert wait_until_drained(clinic.deployment) - before == count
    return count / (time.perf_counter() - started)


def _while_polled(clinic, clinician, work):
    """Every dashboard shows the very worklist that the uploads keep changing, which is the worst case."""
    stop = threading.Event()

    def poll(number):
        client, etag = Client(clinic, clinician), ""
        stop.wait(number * POLL_EVERY_S / DASHBOARDS)
        while not stop.is_set():
            etag = client.ask("GET", "/v1/assessments", **{"If-None-Match": etag})[0].headers["etag"]
            stop.wait(POLL_EVERY_S)

    with ThreadPoolExecutor(DASHBOARDS) as threads:
        polling = [threads.submit(poll, number) for number in range(DASHBOARDS)]
        try:
            return work()
        finally:
            stop.set()
            for dashboard in polling:
                dashboard.result()


def _idle_share(deployment, seconds):
    before = sum(cpu_s(deployment).values())
    time.sleep(seconds)
    return (sum(cpu_s(deployment).values()) - before) / seconds


def _other_requests(client, assessment):
    this, recording = (
        f"/v1/assessments/{assessment['id']}",
        f"/v1/recordings/{assessment['recordings'][0]['id']}",
    )
    paths = {
        "an assessment": this,
        "its plots": f"{recording}/plots",
        "its playback": f"{recording}/playback.wav",
        "its PDF": f"{this}/report.pdf",
        "its FHIR bundle": f"{this}/fhir",
        "the inbox": "/v1/notifications",
        "the dashboard's page": "/",
    }
    for name, path in paths.items():
        yield (
            f"{name}: first, then median ms",
            f"{elapsed_ms(partial(client.ask, 'GET', path)):.0f}, "
            + (f"{median_ms(partial(client.ask, 'GET', path), 9):.1f}"),
        )


def _measure(clinic, scale):
    clinician, pair, voice = clinic.new_user(), Upload(3, ["voice", "egg"]), Upload(1.26, ["voice"])
    patients, client = [clinician.enrol() for _ in range(40)], Client(clinic, clinician)
    praat_ms = pair.praat_ms()
    yield "Praat on the 3 s voice, ms", praat_ms
    yield "the first upload after a start, ms", latencies_ms(client, patients, pair, 1)[0]
    times = latencies_ms(client, patients, pair, 300 // scale)
    yield "upload to decision, median ms", median(times)
    yield "Praat's time over that (target 6)", praat_ms / median(times)
    yield "99th percentile over median (target 3)", p99(times) / median(times)
    polled = _while_polled(clinic, clinician, partial(latencies_ms, client, patients, pair, 150 // scale))
    yield f"with {DASHBOARDS} dashboards, over without (target 2)", median(polled) / median(times)
    yield from _other_requests(client, client.decide(patients[0], pair))

    count = 1000 // scale
    rate = burst(clinic, clinician, patients, pair, count)
    yield f"a burst of {count:,}, assessments a second", rate
    yield "over Praat on all cores (target 10)", rate / pair.praat_per_second()
    rate = burst(clinic, clinician, patients, voice, count)
    yield "the same with a 1.26 s voice alone, a second", rate
    yield "over Praat on that voice, on all cores", rate / voice.praat_per_second()
    time.sleep(3)
    yield "idle, % of a core (target 15)", 100 * _idle_share(clinic.deployment, 30 / scale)


def _rare_requests(clinic, provider):
    with (
        tempfile.TemporaryDirectory() as folder,
        provider.running(Path(folder), clinic.url),
        webhook_receiver() as receiver,
    ):
        return rare_requests(clinic, provider, receiver)


def run(options):
    for shape in options.shape or SHAPES:
        provider = Provider()
        with deployed(shape, **SETTINGS, **provider.settings) as clinic:
            table(
                f"3 s of voice and EGG over HTTP, {shape}",
                ("what", shape),
                _measure(clinic, 10 if options.quick else 1),
            )
            rows = _rare_requests(clinic, provider)
            table(f"Rarer requests, {shape}", ("request", "first ms", "then median ms"), rows)

"""A deployment under load. The clients use http.client, since they share the cores with what they measure."""

import http.client
import json
import os
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import parselmouth
import psutil
import sqlalchemy as sa
from joblib import Parallel, delayed

from benchmarks.measuring import median_ms
from benchmarks.praat import praat_measures
from tests.support.clinic import Clinic
from tests.support.compose import Composed
from tests.support.deployment import Embedded, eventually
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.clinic.tables import assessments, deliveries, events

SHAPES = {"embedded": Embedded, "compose": Composed}


@contextmanager
def deployed(shape):
    with (
        tempfile.TemporaryDirectory() as folder,
        SHAPES[shape](Path(folder), uploads_per_minute=10**6) as deployment,
    ):
        yield Clinic(deployment)


class Upload:
    """A synthetic vowel at 50 kHz as a ready request, and Praat's time for its voice alone."""

    def __init__(self, duration_s, channels):
        vowel = synthesise(duration_s=duration_s, rate_hz=50_000, f0_hz=170, seed=5)
        files = {
            channel: ("a.wav", wav_bytes(getattr(vowel, channel), vowel.rate_hz)) for channel in channels
        }
        request = httpx.Request("POST", "http://voxscreen", files=files)
        self.body, self.content_type = request.read(), request.headers["content-type"]
        self._voice = vowel.voice.astype(float), vowel.rate_hz

    def praat_ms(self):
        return _praat_ms(*self._voice)

    def praat_per_second(self):
        """With a process on every core at once."""
        times_ms = Parallel(n_jobs=-1)(delayed(_praat_ms)(*self._voice) for _ in range(os.cpu_count()))
        return sum(1000 / milliseconds for milliseconds in times_ms)


def _praat_ms(samples, rate_hz):
    return median_ms(partial(praat_measures, parselmouth.Sound(samples, rate_hz)), 3)


class Client:
    def __init__(self, clinic, clinician):
        self._connection = http.client.HTTPConnection("127.0.0.1", clinic.deployment.port, timeout=120)
        self._clinic, self._clinician, self._renewed = clinic, clinician, time.monotonic()

    def ask(self, method, path, body=None, **headers):
        if time.monotonic() - self._renewed > 600:
            self._clinician, self._renewed = self._clinic.log_in(self._clinician.email), time.monotonic()
        self._connection.request(
            method, path, body, headers | {"Authorization": f"Bearer {self._clinician.token}"}
        )
        reply = self._connection.getresponse()
        content = reply.read()
        assert reply.status < 400, (path, reply.status, content)
        return reply, content

    def upload(self, patient_id, upload):
        path = f"/v1/patients/{patient_id}/recordings"
        _, content = self.ask("POST", path, upload.body, **{"Content-Type": upload.content_type})
        return json.loads(content)["assessment_id"]

    def decide(self, patient_id, upload):
        _, content = self.ask("GET", f"/v1/assessments/{self.upload(patient_id, upload)}?wait=60")
        assessment = json.loads(content)
        assert assessment["probability"] is not None, assessment
        return assessment


def wait_until_drained(deployment):
    """Until everything is decided, announced and mailed. Returns how many assessments were decided."""
    count = sa.select(sa.func.count())
    owed = (
        count.where(assessments.c.status == "pending"),
        count.where(~events.c.announced),
        count.select_from(deliveries),
    )
    with deployment.engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        eventually(lambda: not any(connection.scalar(query) for query in owed), 900, 0.25)
        return connection.scalar(count.where(assessments.c.status == "decided"))


def _roots(deployment):
    processes = deployment.processes if deployment.shape == "compose" else {"all five": deployment.process}
    return {name: psutil.Process(process.popen.pid) for name, process in processes.items()}


def _family_cpu_s(service):
    total = 0.0
    for process in (service, *service.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def cpu_s(deployment):
    """By service or server, with its helper processes."""
    return {name: _family_cpu_s(root) for name, root in _roots(deployment).items()}


def family_mb(service):
    """As a container counts it: each process's own memory, and each mapped file once."""
    own, files = 0, {}
    for process in (service, *service.children(recursive=True)):
        try:
            # Until it has started its program, a child shows its parent's memory.
            if process != service and process.cmdline() == service.cmdline():
                continue
            for mapping in process.memory_maps():
                own += mapping.anonymous
                files[mapping.path] = max(files.get(mapping.path, 0), mapping.rss - mapping.anonymous)
        except (psutil.Error, IndexError):
            continue
    return (own + sum(files.values())) / 2**20


def memory_mb(deployment):
    return {name: family_mb(root) for name, root in _roots(deployment).items()}

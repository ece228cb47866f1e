"""A deployment under load. The clients use http.client, since they share the cores with what they measure."""

import http.client
import json
import os
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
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
from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.clinic.tables import assessments, deliveries, events

SHAPES = {"embedded": Embedded, "compose": Composed}


@contextmanager
def deployed(shape, release=None, **settings):
    with (
        tempfile.TemporaryDirectory() as folder,
        SHAPES[shape](Path(folder), release, uploads_per_minute=10**6, **settings) as deployment,
    ):
        yield Clinic(deployment)


def _reading(duration_s, rate_hz):
    sentences = synthesise_sentences(f0_hz=170, sentences=5, rate_hz=rate_hz)
    return np.resize(sentences, round(duration_s * rate_hz))


class Upload:
    """A synthetic sitting at 50 kHz as a ready request, and Praat's time for its vowel alone."""

    def __init__(self, duration_s, channels, *, reading_s=10, stereo=False):
        vowel = synthesise(duration_s=duration_s, rate_hz=50_000, f0_hz=170, seed=5)
        sounds = {
            channel: _reading(reading_s, vowel.rate_hz) if channel == "speech" else getattr(vowel, channel)
            for channel in channels
        }
        if stereo:
            sounds = {"egg": np.stack(list(sounds.values()))}
        files = {part: ("a.wav", wav_bytes(sound, vowel.rate_hz)) for part, sound in sounds.items()}
        request = httpx.Request("POST", "http://voxscreen", files=files)
        self.body, self.content_type = request.read(), request.headers["content-type"]
        self._voice = vowel.voice, vowel.rate_hz

    def praat_ms(self):
        return _praat_ms(*self._voice)

    def praat_per_second(self):
        """With a process on every core at once."""
        times_ms = Parallel(n_jobs=-1)(delayed(_praat_ms)(*self._voice) for _ in range(os.cpu_count()))
        return sum(1000 / milliseconds for milliseconds in times_ms)


def _praat_ms(samples, rate_hz):
    """At 16 kHz, its fastest fair setting. Resampling counts, as it does for us."""
    return median_ms(
        lambda: praat_measures(parselmouth.Sound(resample(samples, rate_hz, RATE_HZ), RATE_HZ)), 3
    )


class Client:
    def __init__(self, clinic, clinician):
        self._connection = http.client.HTTPConnection("127.0.0.1", clinic.deployment.port, timeout=120)
        self._clinic, self._clinician, self._renewed = clinic, clinician, time.monotonic()
        self._used = self._renewed

    def ask(self, method, path, body=None, **headers):
        if time.monotonic() - self._renewed > 600:
            self._clinician, self._renewed = self._clinic.log_in(self._clinician.email), time.monotonic()
        if time.monotonic() - self._used > 2:
            # The server may have closed an idle connection.
            self._connection.close()
        self._connection.request(
            method, path, body, headers | {"Authorization": f"Bearer {self._clinician.token}"}
        )
        reply = self._connection.getresponse()
        content = reply.read()
        self._used = time.monotonic()
        assert reply.status < 400, (path, reply.status, content)
        return reply, content

    def get(self, path):
        return json.loads(self.ask("GET", path)[1])

    def send(self, method, path, body):
        content = self.ask(method, path, json.dumps(body), **{"Content-Type": "application/json"})[1]
        return json.loads(content or "null")

    def upload(self, patient_id, upload):
        path = f"/v1/patients/{patient_id}/recordings"
        _, content = self.ask("POST", path, upload.body, **{"Content-Type": upload.content_type})
        return json.loads(content)["assessment_id"]

    def decide(self, patient_id, upload):
        _, content = self.ask("GET", f"/v1/assessments/{self.upload(patient_id, upload)}?wait=60")
        assessment = json.loads(content)
        assert assessment["probability"] is not None, assessment
        return assessment


def wait_until_drained(deployment, every_s=0.25):
    """Until everything is decided, announced and mailed. Returns how many assessments were decided."""
    count = sa.select(sa.func.count())
    owed = (
        count.where(assessments.c.status == "pending"),
        count.where(~events.c.announced),
        count.select_from(deliveries),
    )
    with deployment.engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        eventually(lambda: not any(connection.scalar(query) for query in owed), 900, every_s)
        return connection.scalar(count.where(assessments.c.status == "decided"))


def roots(deployment):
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
    return {name: _family_cpu_s(root) for name, root in roots(deployment).items()}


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


def forget_peak(service):
    for process in (service, *service.children(recursive=True)):
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")


def peak_mb(service):
    """At most this much, since it adds up each process's own peak, as Linux kept it."""
    above_kb = 0
    for process in (service, *service.children(recursive=True)):
        status = dict(
            line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
        )
        above_kb += int(status["VmHWM"].split()[0]) - int(status["VmRSS"].split()[0])
    return family_mb(service) + above_kb / 1024


def memory_mb(deployment):
    return {name: family_mb(root) for name, root in roots(deployment).items()}

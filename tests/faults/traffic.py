"""Patients who keep uploading whatever happens, and retry as the real clients do."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import count

import httpx

from tests.support import sounds
from tests.support.clinic import ok

PATIENTS = 4
_PAUSE_S = 0.6
_RETRY_S = 0.3
_PATIENCE_S = 180


@dataclass(frozen=True)
class Acknowledged:
    key: str
    sitting: tuple
    assessment_id: str
    checksums: dict


class Traffic:
    """Each sitting is an hour apart: a voice alone, both channels at once, or one from each device."""

    def __init__(self, clinic):
        self.clinic, self.clinicians = clinic, [clinic.new_user() for _ in range(2)]
        self.acknowledged, self.refusals = [], Counter()
        self.devices = {}
        for number in range(PATIENTS):
            clinician = self.clinicians[number % 2]
            patient = clinician.enrol()
            self.devices[patient] = clinician.pair(patient, "phone"), clinician.pair(patient, "egg")
        self._stopping, self._threads = threading.Event(), ThreadPoolExecutor(PATIENTS)

    def __enter__(self):
        self._patients = [self._threads.submit(self._keep_recording, patient) for patient in self.devices]
        return self

    def __exit__(self, *error):
        self._stopping.set()
        self._threads.shutdown()
        self.check()

    def check(self):
        for patient in self._patients:
            if patient.done():
                patient.result()

    def _keep_recording(self, patient):
        phone, machine = self.devices[patient]
        start = datetime.now(UTC)
        for hour in count(1):
            hoarse = hour % 2 == 0
            # Changing the last sample makes each file unique, so that a mix-up would show.
            voice, egg = (
                make(hoarse)[:-2] + hour.to_bytes(2, "little") for make in (sounds.voice, sounds.egg)
            )
            uploads = (
                [(phone, {"voice": voice})],
                [(machine, {"voice": voice, "egg": egg})],
                [(phone, {"voice": voice}), (machine, {"egg": egg})],
            )[hour % 3]
            for number, (device, files) in enumerate(uploads):
                key = f"{patient}-{hour}-{number}"
                assessment_id = self._send(device, key, start - timedelta(hours=hour), files)
                checksums = {channel: sha256(data).hexdigest() for channel, data in files.items()}
                self.acknowledged.append(Acknowledged(key, (patient, hour), assessment_id, checksums))
                if self._stopping.wait(_PAUSE_S):
                    return

    def _send(self, device, key, recorded_at, files):
        deadline = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline:
            try:
                reply = device.send_recording(key=key, recorded_at=recorded_at, **files)
                if reply.status_code == 401:
                    reply = self._renew(device)
                    if reply.is_success:
                        continue
            except httpx.TransportError:
                self.refusals["no reply"] += 1
            else:
                if reply.status_code != 503:
                    return ok(reply, 202)["assessment_id"]
                assert int(reply.headers["Retry-After"]) > 0
                self.refusals["503"] += 1
            time.sleep(_RETRY_S)
        raise AssertionError(f"no upload was taken for {_PATIENCE_S} s")

    def _renew(self, device):
        grant = {"grant_type": "client_credentials", "client_id": device.id, "client_secret": device.secret}
        reply = self.clinic.nobody.post("/v1/auth/token", data=grant)
        if reply.is_success:
            device.headers["Authorization"] = f"Bearer {reply.json()['access_token']}"
        return reply

"""Playing the stories through the public API, as clinicians and devices would."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from voxscreen.demo.logins import Login
from voxscreen.demo.sounds import visit_files
from voxscreen.demo.stories import STORIES, Story, Visit
from voxscreen.errors import Unavailable

PATIENTS = {f"Synthetic patient {number}": story for number, story in enumerate(STORIES, 1)}
_MARK = "Synthetic example: "
_DEVICE_NAMES = {"phone": "Synthetic phone", "egg": "Synthetic EGG machine"}


@dataclass(frozen=True)
class Caller:
    client: httpx.Client
    token: str = ""

    def call(self, method: str, path: str, **request: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            reply = self.client.request(method, path, headers=headers, **request)
        except httpx.TransportError as error:
            raise Unavailable(f"The demo's server did not answer {method} {path}: {error}") from None
        if not reply.is_success:
            raise Unavailable(f"The demo's server refused {method} {path}: {reply.text}")
        return reply.json() if reply.content else None


def log_in(client: httpx.Client, login: Login) -> Caller:
    grant = {"grant_type": "password", "username": login.email, "password": login.password}
    return Caller(client, Caller(client).call("POST", "/v1/auth/token", data=grant)["access_token"])


def synthetic_patients(clinician: Caller) -> dict[str, str]:
    """Their names by id. Patients whom a visitor enrolled are not the demo's."""
    found = clinician.call("GET", "/v1/patients", params={"q": "Synthetic patient", "limit": 500})["items"]
    return {patient["id"]: patient["name"] for patient in found if patient["name"] in PATIENTS}


def offer_pairing(clinician: Caller, patient_id: str, kind: str, name: str) -> Any:
    return clinician.call("POST", f"/v1/patients/{patient_id}/devices", json={"kind": kind, "name": name})


def _day(days_ago: int) -> str:
    return (datetime.now(UTC).date() - timedelta(days=days_ago)).isoformat()


class _Patient:
    def __init__(self, clinician: Caller, name: str, story: Story, number: int) -> None:
        born = _day(round(365.25 * story.age_years) + 70 + story.age_years)
        record_number = {"system": "MRN", "value": f"SYN{number:04}"}
        details = {"name": name, "birth_date": born, "sex": story.sex, "identifiers": [record_number]}
        self.id: str = clinician.call("POST", "/v1/patients", json=details)["id"]
        self._clinician, self._story = clinician, story
        self._devices: dict[str, Caller] = {}

    def plan_treatment(self) -> None:
        path = f"/v1/patients/{self.id}"
        for milestone in self._story.milestones:
            body = {"day": _day(milestone.days_ago), "kind": milestone.kind}
            self._clinician.call("POST", f"{path}/milestones", json=body)
        if since := self._story.weekly_since_days_ago:
            self._clinician.call(
                "PUT", f"{path}/schedule", json={"every_days": 7, "next_due_on": _day(since)}
            )

    def _device(self, kind: str) -> Caller:
        if kind not in self._devices:
            offer = offer_pairing(self._clinician, self.id, kind, _DEVICE_NAMES[kind])
            pairing = {"pairing_code": offer["pairing_code"], "consent": True}
            paired = Caller(self._clinician.client).call("POST", "/v1/devices/pair", json=pairing)
            self._devices[kind] = Caller(self._clinician.client, paired["access_token"])
        return self._devices[kind]

    def _decided(self, sender: Caller, path: str, files: Mapping[str, bytes], **fields: str) -> Any:
        receipt = sender.call(
            "POST", path, files={part: ("synthetic", data) for part, data in files.items()}, data=fields
        )
        return self._clinician.call("GET", f"/v1/assessments/{receipt['assessment_id']}", params={"wait": 60})

    def record(self, visit: Visit, seed: int) -> Any:
        """The assessment, once each of the visit's uploads is decided."""
        files = visit_files(self._story, visit, seed)
        when = {"recorded_at": (datetime.now(UTC) - timedelta(days=visit.days_ago)).isoformat()}
        if visit.sender == "clinic":
            path = f"/v1/patients/{self.id}/recordings"
            return self._decided(self._clinician, path, {"voice": files["stereo"]}, **when)
        path, answers = "/v1/recordings", json.dumps(dict(visit.answers))
        sitting = {task: files[task] for task in ("voice", *visit.tasks)}
        decided = self._decided(self._device("phone"), path, sitting, answers=answers, **when)
        if visit.sender == "phone":
            return decided
        return self._decided(self._device("egg"), path, {"egg": files["egg"]}, **when)


def fill_clinic(clinician: Caller, colleague: Caller) -> Iterator[str]:
    """Yields each patient's name once their history is in."""
    # A start that was interrupted has left part of a history.
    for patient_id in synthetic_patients(clinician):
        clinician.call("DELETE", f"/v1/patients/{patient_id}")
    colleague_id = colleague.call("GET", "/v1/account")["id"]
    for number, (name, story) in enumerate(PATIENTS.items()):
        patient = _Patient(clinician, name, story, number + 1)
        patient.plan_treatment()
        reviewers = [clinician]
        if story.shared_with_colleague:
            clinician.call("PUT", f"/v1/patients/{patient.id}/care-team/{colleague_id}")
            reviewers.append(colleague)
        for index, visit in enumerate(story.visits):
            assessment = patient.record(visit, seed=100 * number + index)
            if visit.findings:
                clinician.call("PUT", f"/v1/assessments/{assessment['id']}/findings", json=visit.findings)
            for review in visit.reviews:
                body = {
                    "revision": assessment["revision"],
                    "verdict": review.verdict,
                    "message": _MARK + review.message,
                    "therapy": review.therapy and _MARK + review.therapy,
                }
                reviewer = reviewers[index % len(reviewers)]
                reviewer.call("POST", f"/v1/assessments/{assessment['id']}/review", json=body)
        yield name

"""People and devices that use a deployment through its public API."""

import json
import ssl
import time
from uuid import uuid4

import httpx
from argon2 import PasswordHasher, profiles

from voxscreen.clinic import callers
from voxscreen.gateway.accounts.queries import insert_user
from voxscreen.gateway.accounts.schemas import NewUser

PASSWORD = "correct horse battery staple"
_CHEAP_HASH = PasswordHasher.from_parameters(profiles.CHEAPEST).hash(PASSWORD)
_RENEW_AFTER_S = 600
_TLS = ssl.create_default_context()


def ok(reply, status=None):
    assert reply.is_success if status is None else reply.status_code == status, (
        reply.status_code,
        reply.text,
    )
    return reply.json() if reply.content else None


def refused(reply, status, code=None):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    problem = reply.json()
    assert problem["status"] == status
    assert code in (None, problem["code"])
    return problem


class Caller(httpx.Client):
    def __init__(self, url, token=None, transport=None, **about):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(
            base_url=url, headers=headers, timeout=90, trust_env=False, verify=_TLS, transport=transport
        )
        self.token, self.transport = token, transport
        self._issued_s = time.monotonic()
        vars(self).update(about)

    def build_request(self, *arguments, **options):
        """A user who is shared between tests outlives an access token."""
        if time.monotonic() - self._issued_s > _RENEW_AFTER_S and hasattr(self, "refresh_token"):
            self._issued_s = time.monotonic()
            grant = {"grant_type": "refresh_token", "refresh_token": self.refresh_token}
            tokens = ok(Caller(self.base_url, transport=self.transport).post("/v1/auth/token", data=grant))
            self.token, self.refresh_token = tokens["access_token"], tokens["refresh_token"]
            self.headers["Authorization"] = f"Bearer {self.token}"
        return super().build_request(*arguments, **options)

    def send_recording(
        self, path="/v1/recordings", *, key=None, recorded_at=None, answers=None, sitting=None, **files
    ):
        """The raw reply. `files` are the recordings by channel, as bytes."""
        fields = {
            "recorded_at": recorded_at and str(recorded_at),
            "answers": answers and json.dumps(answers),
            "sitting": sitting,
        }
        return self.post(
            path,
            files={part: ("recording.wav", data) for part, data in files.items()},
            data={name: value for name, value in fields.items() if value},
            headers={"Idempotency-Key": key} if key else {},
        )

    def upload(self, *arguments, **options):
        """The assessment's id."""
        return ok(self.send_recording(*arguments, **options), 202)["assessment_id"]

    def settled(self, assessment_id):
        assessment = ok(self.get(f"/v1/assessments/{assessment_id}", params={"wait": 60}))
        assert assessment["status"] != "pending"
        return assessment

    def settled_for_device(self, assessment_id):
        return ok(self.get(f"/v1/me/assessments/{assessment_id}", params={"wait": 60}))

    def enrol(self, name="Test Patient", birth_date="1970-01-01", sex="female"):
        return ok(self.post("/v1/patients", json={"name": name, "birth_date": birth_date, "sex": sex}), 201)[
            "id"
        ]

    def offer_pairing(self, patient_id, kind="phone"):
        return ok(self.post(f"/v1/patients/{patient_id}/devices", json={"kind": kind, "name": kind}), 201)

    def pair(self, patient_id, kind="phone"):
        pairing = {"pairing_code": self.offer_pairing(patient_id, kind)["pairing_code"], "consent": True}
        paired = ok(self.post("/v1/devices/pair", json=pairing))
        return Caller(
            self.base_url,
            paired["access_token"],
            self.transport,
            id=paired["client_id"],
            secret=paired["client_secret"],
        )

    def review(self, assessment, verdict="healthy", **more):
        review = {"revision": assessment["revision"], "verdict": verdict, "message": "", "therapy": ""} | more
        return self.post(f"/v1/assessments/{assessment['id']}/review", json=review)

    def items(self, path, **params):
        return ok(self.get(path, params=params))["items"]


class Clinic:
    def __init__(self, deployment):
        self.deployment, self.url = deployment, deployment.url
        self.nobody = Caller(self.url, transport=getattr(deployment, "transport", None))
        email = f"admin-{uuid4().hex[:8]}@clinic.example"
        added = deployment.run("users", "add", email, "--role", "admin", "--password-stdin", input=PASSWORD)
        assert added.returncode == 0, added.stderr
        self.admin = self.log_in(email)

    def ask_token(self, email, password=PASSWORD, **more):
        grant = {"grant_type": "password", "username": email, "password": password}
        return self.nobody.post("/v1/auth/token", data=grant | more)

    def log_in(self, email, password=PASSWORD, **more):
        tokens = ok(self.ask_token(email, password, **more))
        user = Caller(
            self.url,
            tokens["access_token"],
            self.nobody.transport,
            email=email,
            refresh_token=tokens["refresh_token"],
        )
        user.id = ok(user.get("/v1/account"))["id"]
        return user

    def new_user(self, role="clinician", name="Test Clinician", creator=None):
        """Written straight to the tables where they are today's, as two real hashes take half a second."""
        user = {"email": f"{role}-{uuid4().hex[:8]}@clinic.example", "name": name, "role": role}
        if getattr(self.deployment, "release", None):
            ok(self.admin.post("/v1/users", json=user | {"password": PASSWORD}), 201)
        else:
            creator = creator or callers.Caller(self.admin.id, "admin")
            with self.deployment.engine().begin() as connection:
                insert_user(connection, creator, NewUser(**user), _CHEAP_HASH, str(uuid4()))
        return self.log_in(user["email"])

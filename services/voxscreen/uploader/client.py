"""The device's side of the public API."""

from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from voxscreen.uploader.clock import Contact, Reading
from voxscreen.uploader.pairing import DeviceError, Pairing
from voxscreen.uploader.spool import Upload

_TIMEOUT_S = 60.0
_CONNECT_TIMEOUT_S = 10.0
_LONGEST_WAIT_S = 25
_LONGEST_RETRY_AFTER_S = 3600.0
_PASSING_STATUSES = {408, 425, 429}


class TryLater(Exception):
    """Nothing is wrong with the recording."""

    def __init__(self, reason: str, retry_after_s: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after_s = retry_after_s


class Refused(Exception):
    """The server would answer the same request in the same way again."""


class DateRefused(Refused):
    """It would take the recording with its date marked as uncertain."""


@dataclass(frozen=True)
class Progress:
    status: str
    retake: bool
    advice: tuple[str, ...]


def pair(server: str, code: str) -> tuple[Pairing, Contact]:
    started_at = Reading.now().wall
    try:
        with _connect(server) as http:
            reply = _request(
                http, "POST", "/v1/devices/pair", json={"pairing_code": code, "consent": True, "kind": "egg"}
            )
        client_id, client_secret = _fields(reply, "client_id", "client_secret")
    except TryLater as error:
        raise DeviceError(f"Not paired: {error}") from error
    except Refused as error:
        raise DeviceError(f"The server refused the pairing code: {error}") from error
    contact = _contact(reply)
    return Pairing(server, client_id, client_secret, started_at, contact.behind_s), contact


class Client:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._http = _connect(pairing.server)

    def close(self) -> None:
        self._http.close()

    def send(self, upload: Upload, recorded_at: float | None) -> str:
        """The id of the assessment that now holds the recording."""
        dated = {"recorded_at": upload.recorded_at, "date_uncertain": "true"}
        if recorded_at is not None:
            dated = {"recorded_at": datetime.fromtimestamp(recorded_at, UTC).isoformat(timespec="seconds")}
        reply = self._as_device(
            "POST",
            "/v1/recordings",
            # The part's name stands in for the file's, which often holds the patient's.
            files={part.channel: (part.channel, part.data) for part in upload.parts},
            data=dated,
            headers={"Idempotency-Key": upload.key},
        )
        if recorded_at is not None and reply.status_code == 422 and _detail(reply).startswith("recorded_at:"):
            raise DateRefused(_detail(reply))
        return str(_fields(reply, "assessment_id")[0])

    def progress(self, assessment_id: str, wait_s: float) -> Progress:
        wait = min(round(wait_s), _LONGEST_WAIT_S)
        reply = self._as_device("GET", f"/v1/me/assessments/{assessment_id}", params={"wait": wait})
        status, retake, advice = _fields(reply, "status", "retake", "advice")
        return Progress(status, retake, tuple(advice))

    def _as_device(self, method: str, path: str, **request: Any) -> httpx.Response:
        reply = _request(self._http, method, path, **request)
        if reply.status_code == 401:
            self.renew_token()
            reply = _request(self._http, method, path, **request)
        if reply.status_code in (401, 403):
            raise _unwelcome(_detail(reply))
        return reply

    def renew_token(self) -> Contact:
        """Its reply also tells the time."""
        self._http.headers.pop("Authorization", None)
        grant = {
            "grant_type": "client_credentials",
            "client_id": self._pairing.client_id,
            "client_secret": self._pairing.client_secret,
        }
        reply = _request(self._http, "POST", "/v1/auth/token", data=grant)
        if reply.status_code in (400, 401, 403):
            raise _unwelcome(_detail(reply))
        try:
            self._http.headers["Authorization"] = f"Bearer {_fields(reply, 'access_token')[0]}"
        except Refused as error:
            raise TryLater(f"no token was given: {error}") from error
        return _contact(reply)


def _contact(reply: httpx.Response) -> Contact:
    at = Reading.now()
    try:
        return Contact(at=at, server=parsedate_to_datetime(reply.headers["Date"]).timestamp())
    except (KeyError, ValueError):
        return Contact(at=at, server=at.wall)


def _connect(server: str) -> httpx.Client:
    try:
        return httpx.Client(base_url=server, timeout=httpx.Timeout(_TIMEOUT_S, connect=_CONNECT_TIMEOUT_S))
    except httpx.InvalidURL as error:
        raise DeviceError(f"The server's address cannot be read: {error}.") from error


def _request(http: httpx.Client, method: str, path: str, **request: Any) -> httpx.Response:
    try:
        reply = http.request(method, path, **request)
    except httpx.RequestError as error:
        reason = f"{http.base_url} cannot be reached ({error or type(error).__name__})."
        if "certificate is not yet valid" in reason or "certificate has expired" in reason:
            reason += f" Check this computer's clock, which says {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
        raise TryLater(reason) from error
    if reply.is_server_error or reply.status_code in _PASSING_STATUSES:
        raise TryLater(_detail(reply), _retry_after_s(reply))
    # A proxy or a web filter refuses for reasons of its own, which say nothing of the recording.
    if reply.is_client_error and reply.headers.get("Content-Type") != "application/problem+json":
        raise TryLater(f"the answer (HTTP {reply.status_code}) is not voxscreen's.")
    return reply


def _fields(reply: httpx.Response, *names: str) -> list[Any]:
    if reply.is_client_error:
        raise Refused(_detail(reply))
    try:
        body = reply.raise_for_status().json()
        return [body[name] for name in names]
    except (httpx.HTTPStatusError, ValueError, KeyError, TypeError) as error:
        # A network's sign-in page answers 200 to everything. That is no acknowledgement.
        raise TryLater(f"the answer (HTTP {reply.status_code}) is not voxscreen's.") from error


def _detail(reply: httpx.Response) -> str:
    try:
        return str(reply.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return f"HTTP {reply.status_code} {reply.reason_phrase}."


def _retry_after_s(reply: httpx.Response) -> float:
    value = reply.headers.get("Retry-After", "0")
    try:
        seconds = (
            int(value)
            if value.isdigit()
            else parsedate_to_datetime(value).timestamp() - _contact(reply).server
        )
    except ValueError:
        return 0.0
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER_S)


def _unwelcome(detail: str) -> DeviceError:
    return DeviceError(
        f"The server no longer accepts this device: {detail} "
        "Unsent recordings are kept. Ask the clinic for a new pairing code."
    )

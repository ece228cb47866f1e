"""Every route in the OpenAPI document against every kind of caller, and a service client with each scope."""

import re

import pytest

from tests.support import sounds
from tests.support.clinic import PASSWORD, ok, refused
from tests.support.deployment import eventually
from tests.support.service_clients import add_client, connect
from voxscreen.clinic.callers import SCOPES
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.jobs.tables import failed_jobs

CALLERS = ("nobody", "phone", "egg", "stranger_device", "care_team", "other_clinician", "admin", *SCOPES)


def rule(*allowed, hidden_from=()):
    """The status that each caller who is not allowed must get."""
    denied = {who: 404 if who in hidden_from else 403 for who in CALLERS} | {"nobody": 401}
    return {who: status for who, status in denied.items() if who not in allowed}


ANYONE = rule(*CALLERS)
ADMIN = rule("admin")
USERS = rule("admin", "care_team", "other_clinician")
CLINICIANS = rule("care_team", "other_clinician")
REPORT_READERS = rule("care_team", "reports:read", hidden_from=["other_clinician"])
CARE_TEAM = rule("care_team", hidden_from=["other_clinician"])

RULES = {
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "POST /v1/auth/token": ANYONE,
    "POST /v1/auth/password-reset": ANYONE,
    "POST /v1/auth/password-reset/check": ANYONE,
    "GET /v1/auth/methods": ANYONE,
    "POST /v1/auth/sign-on/start": ANYONE,
    "POST /v1/auth/sign-on/finish": ANYONE,
    "POST /v1/auth/sign-on/second-factor": ANYONE,
    "POST /v1/devices/pair": ANYONE,
    "POST /v1/devices/remember": ANYONE,
    "POST /v1/devices/recall": ANYONE,
    "GET /v1/account": USERS,
    "PATCH /v1/account": USERS,
    "POST /v1/auth/logout": USERS,
    "POST /v1/account/password": USERS,
    "POST /v1/account/second-factor": USERS,
    "POST /v1/account/second-factor/confirm": USERS,
    "POST /v1/account/second-factor/recovery-codes": USERS,
    "POST /v1/account/second-factor/remove": USERS,
    "POST /v1/account/proposed-email/accept": USERS,
    "DELETE /v1/account/proposed-email": USERS,
    "PUT /v1/account/deputy": CLINICIANS,
    "GET /v1/clinicians": rule("admin", "care_team", "other_clinician", "patients:enrol"),
    "POST /v1/users": ADMIN,
    "GET /v1/users": ADMIN,
    "POST /v1/users/{user_id}/password-reset": ADMIN,
    "PATCH /v1/users/{user_id}": ADMIN,
    "POST /v1/users/{user_id}/end-logins": ADMIN,
    "POST /v1/users/{user_id}/suspend": ADMIN,
    "POST /v1/users/{user_id}/activate": ADMIN,
    "POST /v1/webhooks": ADMIN,
    "GET /v1/webhooks": ADMIN,
    "PATCH /v1/webhooks/{webhook_id}": ADMIN,
    "POST /v1/webhooks/{webhook_id}/test": ADMIN,
    "POST /v1/webhooks/{webhook_id}/retry": ADMIN,
    "DELETE /v1/webhooks/{webhook_id}": ADMIN,
    "GET /v1/status": ADMIN,
    "POST /v1/status/mail/test": ADMIN,
    "POST /v1/status/mail/retry": ADMIN,
    "POST /v1/status/failed-jobs/{job_id}/retry": ADMIN,
    "DELETE /v1/status/failed-jobs/{job_id}": ADMIN,
    "POST /v1/status/failed-jobs/retry": ADMIN,
    "GET /v1/audit": ADMIN,
    "GET /v1/audit.csv": ADMIN,
    "GET /v1/changes": rule("changes:read"),
    "POST /v1/patients": rule("care_team", "other_clinician", "patients:enrol"),
    "GET /v1/patients": rule("care_team", "other_clinician", "patients:read"),
    "GET /v1/patients/namesakes": CLINICIANS,
    "GET /v1/assessments": CLINICIANS,
    "GET /v1/notifications": CLINICIANS,
    "GET /v1/overdue": CLINICIANS,
    "GET /v1/overdue/count": CLINICIANS,
    "GET /v1/performance": CLINICIANS,
    "POST /v1/notifications/read": CLINICIANS,
    "GET /v1/models/{version}": rule("care_team", "other_clinician", "reports:read"),
    "GET /v1/exports/assessments.csv": CLINICIANS,
    "GET /v1/exports/training.zip": CLINICIANS,
    "GET /v1/patients/{patient_id}": rule("care_team", "patients:read", hidden_from=["other_clinician"]),
    "GET /v1/patients/{patient_id}/assessments": REPORT_READERS,
    "PUT /v1/patients/{patient_id}": CARE_TEAM,
    "GET /v1/patients/{patient_id}/trend": CARE_TEAM,
    "GET /v1/patients/{patient_id}/comparison": CARE_TEAM,
    "GET /v1/patients/{patient_id}/progress.pdf": CARE_TEAM,
    "GET /v1/patients/{patient_id}/milestones": CARE_TEAM,
    "POST /v1/patients/{patient_id}/milestones": CARE_TEAM,
    "PUT /v1/patients/{patient_id}/milestones/{milestone_id}": CARE_TEAM,
    "DELETE /v1/patients/{patient_id}/milestones/{milestone_id}": CARE_TEAM,
    "GET /v1/patients/{patient_id}/audit": CARE_TEAM,
    "GET /v1/patients/{patient_id}/audit.csv": CARE_TEAM,
    "GET /v1/patients/{patient_id}/withdrawn": REPORT_READERS,
    "GET /v1/patients/{patient_id}/export.zip": CARE_TEAM,
    "GET /v1/patients/{patient_id}/devices": CARE_TEAM,
    "POST /v1/patients/{patient_id}/devices": CARE_TEAM,
    "PUT /v1/patients/{patient_id}/tasks": CARE_TEAM,
    "GET /v1/patients/{patient_id}/schedule": CARE_TEAM,
    "PUT /v1/patients/{patient_id}/schedule": CARE_TEAM,
    "DELETE /v1/patients/{patient_id}/schedule": CARE_TEAM,
    "PUT /v1/patients/{patient_id}/care-team/{user_id}": CARE_TEAM,
    "DELETE /v1/patients/{patient_id}/care-team/{user_id}": CARE_TEAM,
    "GET /v1/assessments/{assessment_id}": REPORT_READERS,
    "POST /v1/assessments/{assessment_id}/review": CARE_TEAM,
    "GET /v1/assessments/{assessment_id}/report.pdf": REPORT_READERS,
    "GET /v1/assessments/{assessment_id}/fhir": REPORT_READERS,
    "GET /v1/assessments/{assessment_id}/duplicates": CARE_TEAM,
    "PUT /v1/assessments/{assessment_id}/findings": CARE_TEAM,
    "PUT /v1/assessments/{assessment_id}/date": CARE_TEAM,
    "GET /v1/recordings/{recording_id}/original": CARE_TEAM,
    "GET /v1/recordings/{recording_id}/playback.wav": CARE_TEAM,
    "GET /v1/recordings/{recording_id}/plots": CARE_TEAM,
    "POST /v1/patients/{patient_id}/recordings": CARE_TEAM,
    "POST /v1/recordings": rule("phone", "egg", "stranger_device"),
    "GET /v1/me/assessments/{assessment_id}": rule("phone", "egg", hidden_from=["stranger_device"]),
    "GET /v1/me": rule("phone", "stranger_device"),
    "GET /v1/me/messages": rule("phone", "stranger_device"),
    "GET /v1/me/schedule": rule("phone", "stranger_device"),
    "GET /v1/me/push": rule("phone", "stranger_device"),
    "PUT /v1/me/push": rule("phone", "stranger_device"),
    "DELETE /v1/me/push": rule("phone", "stranger_device"),
    "POST /v1/me/messages/{message_id}/read": rule("phone", hidden_from=["stranger_device"]),
    "GET /v1/me/assessments": rule("phone", "stranger_device"),
    "POST /v1/me/answers": rule("phone", "stranger_device"),
    # These remove what the others need, so they come last.
    "POST /v1/me/disconnect": rule("phone", "stranger_device"),
    "POST /v1/assessments/{assessment_id}/withdraw": CARE_TEAM,
    "DELETE /v1/assessments/{assessment_id}/audio": CARE_TEAM,
    "POST /v1/assessments/{assessment_id}/move": CARE_TEAM,
    "POST /v1/patients/{patient_id}/merge": CARE_TEAM,
    "POST /v1/users/{user_id}/deactivate": ADMIN,
    "DELETE /v1/devices/{device_id}": CARE_TEAM,
    "DELETE /v1/patients/{patient_id}": CARE_TEAM,
}
NAME = "Walked Patient"
# Valid values for the fields of every route, so that a refusal is never merely a validation error.
BODY = {
    "name": NAME,
    "birth_date": "1960-02-03",
    "sex": "male",
    "kind": "egg",
    "revision": 1,
    "verdict": "healthy",
    "message": NAME,
    "reason": NAME,
    "recorded_at": "2026-01-01T12:00:00Z",
    "password": PASSWORD,
    "new_password": PASSWORD,
    "healthy_results": "at_once",
    "up_to": 0,
    "deputy_id": None,
    "events": ["assessment.review"],
    "tasks": ["voice"],
    "every_days": 7,
    "next_due_on": str(now().date()),
}


def body_schema(document, route):
    method, path = route.split()
    content = document["paths"][path][method.lower()].get("requestBody", {}).get("content", {})
    named = re.search(r"#/components/schemas/(\w+)", str(content.get("application/json")))
    return named and document["components"]["schemas"][named[1]]


def body_for(document, route, **more):
    schema = body_schema(document, route)
    return schema and {name: value for name, value in (BODY | more).items() if name in schema["properties"]}


def test_no_route_drops_an_unknown_field(in_process):
    document = ok(in_process.nobody.get("/openapi.json"))
    closed = {
        route: schema.get("additionalProperties") is False
        for route in RULES
        if (schema := body_schema(document, route))
    }
    assert len(closed) > 10 and [route for route in closed if not closed[route]] == []
    clinician = in_process.new_user()
    assessment = clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))
    assert "diagnosis" in refused(clinician.review(assessment, diagnosis="nodules"), 422, "invalid")["detail"]


@pytest.mark.parametrize(
    "address",
    ["/v1/assessments?since=2026", "/v1/assessments?status=failed&status=decided", "/v1/account?x=1"],
)
def test_an_unknown_or_repeated_parameter_is_refused(in_process, address):
    refused(in_process.new_user().get(address), 422, "invalid")


def test_a_page_takes_any_query_and_only_the_api_is_forwarded(in_process):
    assert in_process.nobody.get("/record?utm_source=mail").status_code == 200
    refused(in_process.admin.put("/v1/webhooks"), 405)
    refused(in_process.admin.get("/v2/patients"), 404)


def test_the_document_says_who_may_call_each_route(in_process):
    paths = ok(in_process.nobody.get("/openapi.json"))["paths"]
    kinds = {"care_team": "clinician", "other_clinician": "clinician", "stranger_device": "phone"}
    for route, denied in RULES.items():
        method, path = route.split()
        security = paths[path][method.lower()]["security"]
        if not denied:
            assert not security or {} in security, route
            continue
        named = {name for either in security for kind, scopes in either.items() for name in scopes or [kind]}
        assert named == {kinds.get(who, who) for who in CALLERS if who not in denied}, route


def failed_job(clinic):
    failure = {"id": new_id(), "job": "announce", "key": new_id(), "cause": "for this test"}
    with clinic.deployment.engine().begin() as connection:
        connection.execute(failed_jobs.insert(), failure)
    return failure["id"]


def test_every_route_admits_only_its_callers(clinic):
    document = ok(clinic.nobody.get("/openapi.json"))
    paths = document["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(RULES)

    care_team, other = clinic.new_user(), clinic.new_user()
    patient = care_team.enrol(NAME)
    phone = care_team.pair(patient)
    assessment = care_team.settled(phone.upload(voice=sounds.voice()))
    callers = {
        "nobody": clinic.nobody,
        "phone": phone,
        "egg": care_team.pair(patient, "egg"),
        "stranger_device": other.pair(other.enrol()),
        "care_team": care_team,
        "other_clinician": other,
        "admin": clinic.new_user("admin"),
    }
    credentials = add_client(clinic)
    callers |= {scope: connect(clinic, credentials, scope=scope) for scope in SCOPES}
    ids = {
        "patient_id": patient,
        "assessment_id": assessment["id"],
        "recording_id": assessment["recordings"][0]["id"],
        "version": assessment["report"]["model_version"],
        "device_id": care_team.offer_pairing(patient)["id"],
        "user_id": clinic.new_user().id,
        "webhook_id": ok(clinic.admin.post("/v1/webhooks", json={"url": f"{clinic.url}/unused"}))["id"],
    }
    patients = {"patient_id": patient, "duplicate_id": care_team.enrol()}
    ids["message_id"] = ok(care_team.review(assessment))["id"]
    eventually(lambda: phone.items("/v1/me/messages"))
    milestone = {"day": "2026-01-01", "kind": "surgery"}
    ids["milestone_id"] = ok(care_team.post(f"/v1/patients/{patient}/milestones", json=milestone))["id"]
    secrets = re.compile(f"{NAME}|{assessment['id']}")

    for route, denied in RULES.items():
        if "{job_id}" in route:
            ids["job_id"] = failed_job(clinic)
        method, path = route.format(**ids).split()
        documented = paths[route.split()[1]][method.lower()]
        # Those who are refused go first, while there is still something to refuse them.
        for who in sorted(CALLERS, key=lambda who: who not in denied):
            if method == "POST" and path.endswith("/recordings"):
                reply = callers[who].send_recording(path, voice=sounds.voice())
            elif (route, who) == ("GET /v1/patients", "patients:read"):
                reply = callers[who].get(path, params={"identifier": "MRN|0"})
            elif route in ("POST /v1/patients", "PATCH /v1/users/{user_id}"):
                reply = callers[who].request(
                    method, path, json=body_for(document, route) | {"name": "Another"}
                )
            elif "/milestones" in path and method in ("POST", "PUT"):
                reply = callers[who].request(method, path, json=milestone)
            elif path.endswith("/namesakes"):
                reply = callers[who].get(path, params={name: BODY[name] for name in ("name", "birth_date")})
            else:
                reply = callers[who].request(method, path, json=body_for(document, route, **patients))
            if route == "POST /v1/auth/logout" and reply.is_success:
                callers[who] = clinic.log_in(callers[who].email)
            if route == "POST /v1/me/disconnect" and reply.is_success:
                team, other = callers["care_team"], callers["other_clinician"]
                callers[who] = team.pair(patient) if who == "phone" else other.pair(other.enrol())
            if who in denied:
                assert reply.status_code == denied[who], (route, who, reply.text)
                assert reply.json()["code"] in documented["responses"][str(denied[who])]["$ref"].split(".")
            elif route.endswith("/recovery-codes"):
                refused(reply, 409, "no_second_factor")
            elif denied:
                assert reply.is_success or (
                    (
                        method == "POST"
                        or route == "PUT /v1/me/push"
                        or "{milestone_id}" in route
                        or "/comparison" in route
                    )
                    and reply.status_code == 422
                ), (
                    route,
                    who,
                    reply.text,
                )
            if who in ("nobody", "stranger_device", "other_clinician", "admin"):
                assert not secrets.search(reply.text), (route, who)

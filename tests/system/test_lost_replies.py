"""A write that is sent again, because its reply was lost, is done once and answered as the first was."""

from uuid import uuid4

from tests.support import sounds
from tests.support.clinic import PASSWORD, ok, refused
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS
KEY = {"Idempotency-Key": "once"}


def twice(caller, path, **body):
    return [ok(caller.post(path, json=body, headers=KEY), 201) for _ in range(2)]


def test_an_enrolment(clinic, clinician):
    details = {"name": f"Lost {uuid4().hex}", "birth_date": "1970-01-01", "sex": "male"}
    first, second = twice(clinician, "/v1/patients", **details)
    assert first == second
    assert len(clinician.items("/v1/patients", q=details["name"])) == 1
    other = details | {"name": f"Other {uuid4().hex}"}
    refused(clinician.post("/v1/patients", json=other, headers=KEY), 422, "key_reused")
    assert ok(clinic.new_user().post("/v1/patients", json=other, headers=KEY))["id"] != first["id"]


def test_a_pairing_code(clinic, clinician, patient):
    path, device = f"/v1/patients/{patient}/devices", {"kind": "phone", "name": "Phone"}
    lost, seen = (
        {"pairing_code": offer["pairing_code"], "consent": True} for offer in twice(clinician, path, **device)
    )
    assert len(clinician.items(path)) == 1
    refused(clinic.nobody.post("/v1/devices/pair", json=lost), 400)
    ok(clinic.nobody.post("/v1/devices/pair", json=seen))
    refused(clinician.post(path, json=device, headers=KEY), 409, "code_spent")


def test_an_invitation_gives_no_way_in_once_it_is_taken_up(clinic):
    user = {"email": f"{uuid4().hex}@clinic.example", "name": "Invited", "role": "clinician"}
    first, second = twice(clinic.admin, "/v1/users", **user)
    assert first["id"] == second["id"]
    token = second["invitation"]["url"].rpartition("/")[2]
    ok(clinic.nobody.post("/v1/auth/password-reset", json={"token": token, "password": PASSWORD}))
    assert ok(clinic.admin.post("/v1/users", json=user, headers=KEY))["invitation"] is None
    assert refused(clinic.admin.post("/v1/users", json=user), 409)["errors"][0]["field"] == "email"


def test_a_review_is_never_taken_for_a_colleagues(clinic, clinician, patient, phone):
    assessment = clinician.settled(phone.upload(voice=sounds.voice()))
    path = f"/v1/assessments/{assessment['id']}/review"
    review = {"revision": 1, "verdict": "healthy", "message": "Rest.", "reviews_seen": 0}
    first, second = twice(clinician, path, **review)
    assert first == second
    assert len(phone.items("/v1/me/messages")) == 1
    assert "Your own" in refused(clinician.review(assessment, message="Sing.", reviews_seen=0), 409)["detail"]

    colleague = clinic.new_user()
    ok(clinician.put(f"/v1/patients/{patient}/care-team/{colleague.id}"))
    same_words = colleague.review(assessment, message="Rest.", reviews_seen=0)
    assert "A colleague" in refused(same_words, 409)["detail"]

    assert phone.upload(egg=sounds.egg()) == assessment["id"]
    assert ok(clinician.post(path, json=review, headers=KEY), 201) == first


def test_a_webhooks_secret_is_not_lost_with_the_reply(clinic):
    first, second = twice(clinic.admin, "/v1/webhooks", url="https://ehr.example/lost")
    ok(clinic.admin.delete(f"/v1/webhooks/{first['id']}"))
    assert first == second

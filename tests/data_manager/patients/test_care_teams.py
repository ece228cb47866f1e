from tests.support import sounds
from tests.support.clinic import PASSWORD, ok, refused
from tests.support.deployment import eventually


def test_joining_a_care_team_shows_its_history_and_leaving_hides_everything(
    clinic, clinician, patient, phone
):
    colleague = clinic.new_user()
    earlier = clinician.settled(phone.upload(voice=sounds.voice()))["id"]
    ok(clinician.put(f"/v1/patients/{patient}/care-team/{colleague.id}"), 204)
    assert [item["id"] for item in colleague.items("/v1/assessments")] == [earlier]
    phone.upload(voice=sounds.voice())
    eventually(lambda: colleague.items("/v1/notifications"))

    ok(clinician.delete(f"/v1/patients/{patient}/care-team/{colleague.id}"), 204)
    for listing in ("/v1/assessments", "/v1/notifications", "/v1/patients"):
        assert colleague.items(listing) == []
    refused(colleague.get(f"/v1/assessments/{earlier}"), 404)
    refused(clinician.delete(f"/v1/patients/{patient}/care-team/{clinician.id}"), 409, "last_clinician")
    refused(clinician.put(f"/v1/patients/{patient}/care-team/{clinic.admin.id}"), 422)


def test_deactivating_a_patients_only_clinician_needs_an_audited_handover(clinic):
    leaver, successor = clinic.new_user(), clinic.new_user()
    patient = leaver.enrol()
    assessment_id = leaver.pair(patient).upload(voice=sounds.voice(hoarse=True))
    eventually(lambda: leaver.items("/v1/notifications"))
    path = f"/v1/users/{leaver.id}/deactivate"
    assert refused(clinic.admin.post(path), 409, "handover_required")["patients"] == 1
    for unfit in (leaver, clinic.admin):
        refused(clinic.admin.post(path, json={"handover_to": unfit.id}), 422)
    ok(leaver.get("/v1/patients"))

    ok(clinic.admin.post(path, json={"handover_to": successor.id}), 204)
    refused(leaver.get("/v1/patients"), 401)
    refused(clinic.ask_token(leaver.email), 400)
    assert [item["id"] for item in successor.items("/v1/assessments")] == [assessment_id]
    (told,) = eventually(lambda: successor.items("/v1/notifications"))
    assert (told["kind"], told["assessment_id"]) == ("escalation", assessment_id)
    trail = successor.items(f"/v1/patients/{patient}/audit")
    handovers = [
        (entry["actor_id"], entry["subject_id"]) for entry in trail if entry["action"] == "hand_over"
    ]
    assert handovers == [(clinic.admin.id, successor.id)]
    refused(clinic.admin.post(f"/v1/users/{clinic.admin.id}/deactivate"), 409)


def test_an_address_has_one_account_and_a_short_password_is_not_echoed(clinic):
    user = {"email": clinic.admin.email.upper(), "name": "Twin", "password": PASSWORD, "role": "clinician"}
    refused(clinic.admin.post("/v1/users", json=user), 409, "email_taken")
    problem = refused(clinic.admin.post("/v1/users", json=user | {"password": "hunter2"}), 422)
    assert "password" in problem["detail"] and "hunter2" not in problem["detail"]

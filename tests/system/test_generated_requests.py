"""Schemathesis builds valid and invalid requests from the OpenAPI document. None may cause a 5xx."""

import os
from itertools import cycle

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error

from tests.support import sounds
from tests.support.clinic import Clinic, ok
from tests.support.compose import Composed
from tests.support.deployment import Embedded, eventually

EXAMPLES = int(os.environ.get("GENERATED_EXAMPLES", 6))
ADMINS = ("/v1/users", "/v1/webhooks", "/v1/audit", "/v1/status")


def place_in_line(operation):
    """Generated webhooks come after everything that could call one. Logging out and erasing come late."""
    return operation.path.startswith(ADMINS), operation.path.endswith("logout"), operation.method == "delete"


@pytest.mark.parametrize("shape", [Embedded, Composed], ids=["embedded", "composed"])
@pytest.mark.timeout(3600 if "GENERATED_EXAMPLES" in os.environ else 300)
@pytest.mark.slow
def test_no_generated_request_causes_a_server_error(shape, tmp_path):
    with shape(tmp_path, uploads_per_minute=6000) as deployment, requests.Session() as session:
        clinic = Clinic(deployment)
        clinician = clinic.new_user()
        patient = clinician.enrol()
        phone = clinician.pair(patient)
        assessment = clinician.settled(phone.upload(voice=sounds.voice()))
        eventually(lambda: clinician.items("/v1/notifications"))
        real = {
            "patient_id": patient,
            "assessment_id": assessment["id"],
            "recording_id": assessment["recordings"][0]["id"],
            "user_id": clinic.new_user().id,
        }
        schema = schemathesis.openapi.from_dict(ok(clinic.nobody.get("/openapi.json")))
        statuses = set()

        def exercise(operation, mode):
            path, use_real_ids = operation.path, cycle([True, True, False])
            device = path.startswith("/v1/me") or path == "/v1/recordings"
            caller = clinic.admin if path.startswith(ADMINS) else phone if device else clinician

            @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                if case.path_parameters and next(use_real_ids):
                    case.path_parameters.update(
                        {name: real[name] for name in case.path_parameters if name in real}
                    )
                headers = {"Authorization": f"Bearer {caller.token}"}
                reply = case.call(base_url=clinic.url, headers=headers, session=session)
                case.validate_response(reply, checks=[not_a_server_error])
                statuses.add(reply.status_code)

            send()

        for operation in sorted((found.ok() for found in schema.get_all_operations()), key=place_in_line):
            exercise(operation, schemathesis.GenerationMode.POSITIVE)
            if operation.body or operation.query:
                exercise(operation, schemathesis.GenerationMode.NEGATIVE)
        assert statuses >= {200, 201, 204, 404, 422}

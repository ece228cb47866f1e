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
    ending = operation.method == "delete" or operation.path.endswith(("disconnect", "withdraw"))
    return operation.path.startswith(ADMINS), operation.path.endswith("logout"), ending


class Target:
    """A clinic with one of everything that a path can name."""

    def __init__(self, deployment):
        self.clinic = Clinic(deployment)
        self.clinician = self.clinic.new_user()
        patient = self.clinician.enrol()
        self.phone = self.clinician.pair(patient)
        assessment = self.clinician.settled(self.phone.upload(voice=sounds.voice()))
        eventually(lambda: self.clinician.items("/v1/notifications"))
        self.ids = {
            "patient_id": patient,
            "assessment_id": assessment["id"],
            "recording_id": assessment["recordings"][0]["id"],
            "user_id": self.clinic.new_user().id,
        }
        self.statuses = set()

    def send(self, case, session, *, real_ids):
        if case.path_parameters and real_ids:
            case.path_parameters.update(
                {name: self.ids[name] for name in case.path_parameters if name in self.ids}
            )
        device = case.path.startswith("/v1/me") or case.path == "/v1/recordings"
        caller = (
            self.clinic.admin if case.path.startswith(ADMINS) else self.phone if device else self.clinician
        )
        headers = {"Authorization": f"Bearer {caller.token}"}
        reply = case.call(base_url=self.clinic.url, headers=headers, session=session)
        case.validate_response(reply, checks=[not_a_server_error])
        self.statuses.add(reply.status_code)


@pytest.mark.timeout(3600 if "GENERATED_EXAMPLES" in os.environ else 500)
@pytest.mark.slow
def test_no_generated_request_causes_a_server_error(tmp_path):
    """Making a request costs more than answering it, so each goes to both shapes."""
    with (
        Embedded(tmp_path / "embedded", uploads_per_minute=6000) as embedded,
        Composed(tmp_path / "compose", uploads_per_minute=6000) as composed,
        requests.Session() as session,
    ):
        targets = [Target(embedded), Target(composed)]
        schema = schemathesis.openapi.from_dict(ok(targets[0].clinic.nobody.get("/openapi.json")))

        def exercise(operation, mode):
            use_real_ids = cycle([True, True, False])

            @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                real_ids = next(use_real_ids)
                for target in targets:
                    target.send(case, session, real_ids=real_ids)

            send()

        for operation in sorted((found.ok() for found in schema.get_all_operations()), key=place_in_line):
            exercise(operation, schemathesis.GenerationMode.POSITIVE)
            if operation.body or operation.query:
                exercise(operation, schemathesis.GenerationMode.NEGATIVE)
        for target in targets:
            assert target.statuses >= {200, 201, 204, 404, 422}

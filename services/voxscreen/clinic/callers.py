"""Who is calling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["admin", "clinician", "phone", "egg", "service_client", "operator", "nobody"]
Scope = Literal["patients:read", "patients:enrol", "reports:read", "changes:read"]
# No scope gives audio, or a clinician's private note.
SCOPES: dict[Scope, str] = {
    "patients:read": "Find a patient by identifier, and read their details",
    "patients:enrol": "List the clinicians, and enrol a patient for one of them",
    "reports:read": "List a patient's assessments, and read each as JSON, PDF or FHIR, with their details",
    "changes:read": "List what has changed",
}


@dataclass(frozen=True)
class Caller:
    id: str
    kind: Kind
    patient_id: str | None = None
    login_id: str | None = None
    scopes: Sequence[str] = ()


OPERATOR = Caller("command-line", "operator")
NOBODY = Caller("unknown-address", "nobody")

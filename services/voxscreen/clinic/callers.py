"""Who is calling."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["admin", "clinician", "phone", "egg", "operator"]


@dataclass(frozen=True)
class Caller:
    id: str
    kind: Kind
    patient_id: str | None = None
    login_id: str | None = None


OPERATOR = Caller("command-line", "operator")

"""An entry of the audit trail, as it is shown."""

from datetime import datetime

from pydantic import BaseModel, Field

from voxscreen.clinic.callers import Kind


class AuditEntry(BaseModel):
    id: int
    created_at: datetime
    actor_id: str
    actor_kind: Kind
    actor_name: str | None = Field(description="Null for a device or the operator")
    action: str
    patient_id: str | None
    subject_id: str | None = Field(description="The assessment, device, user or webhook that was acted on")
    subject_name: str | None = Field(description="When the subject is a user")
    request_id: str

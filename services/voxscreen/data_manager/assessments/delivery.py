"""Whether advice can reach the patient, and whether it has."""

import sqlalchemy as sa

from voxscreen.clinic.pairings import has_withdrawn_consent
from voxscreen.clinic.tables import devices, messages
from voxscreen.data_manager.assessments.schemas import Delivery

_PATIENT = sa.bindparam("patient", type_=sa.Text)
_PHONES = sa.select(
    (sa.func.count() > 0).label("has_phone"),
    sa.func.max(devices.c.last_seen_at).label("phone_seen_at"),
    has_withdrawn_consent(_PATIENT).label("consent_withdrawn"),
).where(
    devices.c.patient_id == _PATIENT,
    devices.c.kind == "phone",
    devices.c.consented_at.is_not(None),
    devices.c.revoked_at.is_(None),
)
_MESSAGE = sa.select(*messages.c["delivered_at", "read_at"]).filter_by(review_id=sa.bindparam("review"))


def delivery_of(connection: sa.Connection, patient_id: str, review_id: str | None) -> Delivery:
    phones = connection.execute(_PHONES, {"patient": patient_id}).one()
    message = connection.execute(_MESSAGE, {"review": review_id}).first() if review_id else None
    return Delivery(
        **phones._asdict(),
        delivered_at=message.delivered_at if message else None,
        read_at=message.read_at if message else None,
    )

"""The numbers by which other systems know a patient. No two patients share one."""

import unicodedata
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import may_see
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.tables import identifiers
from voxscreen.data_manager.patients.schemas import Identifier

_THEIRS = (
    sa.select(*identifiers.c["patient_id", "system", "value"])
    .where(identifiers.c.patient_id.in_(sa.bindparam("patients", expanding=True)))
    .order_by(identifiers.c.folded)
)


def folded(token: str) -> str:
    """`system|value` as it is compared. Case and spaces vary with the typist, but a dash may matter.

    >>> folded("NHS|943 476 5919")
    'nhs|9434765919'
    """
    return "".join(unicodedata.normalize("NFKC", token).casefold().split())[:600]


def identifiers_of(connection: sa.Connection, patient_ids: Sequence[str]) -> dict[str, list[Identifier]]:
    found: dict[str, list[Identifier]] = {patient_id: [] for patient_id in patient_ids}
    for row in connection.execute(_THEIRS, {"patients": list(found)}):
        found[row.patient_id].append(Identifier(system=row.system, value=row.value))
    return found


def _taken(connection: sa.Connection, caller: Caller, key: str, identifier: Identifier) -> Conflict:
    """Of somebody else's patient, it tells only what it must: that there is one."""
    holders = sa.select(identifiers.c.patient_id).filter_by(folded=key)
    detail = f"The identifier {identifier.system} {identifier.value} belongs to another patient"
    if holder := connection.scalar(holders.where(may_see(caller, identifiers.c.patient_id))):
        return Conflict("identifier_taken", f"{detail} of yours.", patient_id=holder)
    return Conflict("identifier_taken", f"{detail}, whose care team you are not in. Check it for a slip.")


def distinct(given: Sequence[Identifier]) -> dict[str, Identifier]:
    """In the order in which they are shown, and locked."""
    return dict(sorted({folded(identifier.token): identifier for identifier in given}.items()))


def set_identifiers(
    connection: sa.Connection, caller: Caller, patient_id: str, given: Sequence[Identifier]
) -> None:
    connection.execute(sa.delete(identifiers).filter_by(patient_id=patient_id))
    for key, identifier in distinct(given).items():
        row = identifier.model_dump() | {"folded": key, "patient_id": patient_id}
        try:
            with connection.begin_nested():
                connection.execute(sa.insert(identifiers), row)
        except IntegrityError:
            raise _taken(connection, caller, key, identifier) from None

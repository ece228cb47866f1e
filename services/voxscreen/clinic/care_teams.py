"""Care teams: the only people who may see a patient. Every patient has at least one active clinician."""

import re
import unicodedata

import sqlalchemy as sa

from voxscreen.clinic.assessments import add_to_worklists
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import assessments, care_teams, patients, users
from voxscreen.runtime.http.app import Refusal, not_found
from voxscreen.runtime.storage.database import Row

_PATIENT = sa.select(patients).where(patients.c.id == sa.bindparam("patient"))
_MEMBER = sa.select(care_teams.c.user_id).filter_by(
    patient_id=sa.bindparam("patient"), user_id=sa.bindparam("user")
)
_LOCKED_PATIENT = _PATIENT.with_for_update(key_share=True)
_ASSESSMENT = (
    sa.select(assessments)
    .join(care_teams, care_teams.c.patient_id == assessments.c.patient_id)
    .where(assessments.c.id == sa.bindparam("assessment"), care_teams.c.user_id == sa.bindparam("user"))
)
# Letters that Unicode does not decompose, but that people type without their stroke.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "'": "", "’": ""})


def name_words(name: str) -> list[str]:
    """The words of a name or a search, with case and accents folded: "Zoë O'Neil" gives zoe and oneil."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_STROKED)
    return re.findall(r"\w+", "".join(letter for letter in letters if unicodedata.category(letter)[0] != "M"))


def own_patient(connection: sa.Connection, caller: Caller, patient_id: str, *, lock: bool = False) -> Row:
    """The patient, if the caller is in their care team or is their device. Otherwise a 404."""
    patient = connection.execute(_LOCKED_PATIENT if lock else _PATIENT, {"patient": patient_id}).first()
    if patient is None or not (
        caller.patient_id == patient_id
        or connection.scalar(_MEMBER, {"patient": patient_id, "user": caller.id})
    ):
        raise not_found("patient")
    return patient


def own_assessment(connection: sa.Connection, caller: Caller, assessment_id: str) -> Row:
    assessment = connection.execute(_ASSESSMENT, {"assessment": assessment_id, "user": caller.id}).first()
    if assessment is None:
        raise not_found("assessment")
    return assessment


def hold_clinician(connection: sa.Connection, user_id: str) -> None:
    """Keeps the clinician active until this transaction ends. Call it before locking a patient."""
    active = sa.select(users.c.id).filter_by(id=user_id, role="clinician", active=True)
    if connection.scalar(active.with_for_update(read=True)) is None:
        raise Refusal(422, "not_a_clinician", "Choose an active clinician.")


def add_member(connection: sa.Connection, patient: Row, user_id: str) -> None:
    """The caller holds the clinician, and the lock on the patient."""
    if connection.scalar(_MEMBER, {"patient": patient.id, "user": user_id}) is None:
        member = {"patient_id": patient.id, "user_id": user_id, "sort_name": sort_name(patient.name)}
        connection.execute(sa.insert(care_teams), member)
        add_to_worklists(connection, patient_id=patient.id, user_id=user_id)


def sort_name(name: str) -> str:
    return " ".join(name_words(name))[:200]


def cared_for_only_by(user_id: str) -> sa.Select[*tuple[object, ...]]:
    others = care_teams.alias()
    colleague = sa.exists().where(others.c.patient_id == patients.c.id, others.c.user_id != user_id)
    return sa.select(patients).join(care_teams).where(care_teams.c.user_id == user_id, ~colleague)

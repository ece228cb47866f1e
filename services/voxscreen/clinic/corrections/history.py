"""What every correction leaves behind it. The caller holds the lock on the patient."""

from typing import Literal

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import State, change
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.sittings.retakes import ends_in_repeated_retakes
from voxscreen.clinic.tables import assessments, corrections
from voxscreen.clinic.trends.watching import follow_trend
from voxscreen.runtime.context import Context

CorrectionKind = Literal["withdrawn", "moved_away", "moved_here", "redated", "audio_erased"]
_ACTIONS: dict[CorrectionKind, str] = {
    "withdrawn": "withdraw_assessment",
    "moved_away": "move_assessment_away",
    "moved_here": "move_assessment_here",
    "redated": "correct_date",
    "audio_erased": "erase_audio",
}


def note_correction(
    connection: sa.Connection,
    clinician: Caller,
    state: State,
    kind: CorrectionKind,
    reason: str,
    **more: object,
) -> None:
    """The reason stays with the assessment, since the audit trail outlives the patient."""
    correction = {"assessment_id": state["id"], "kind": kind, "clinician_id": clinician.id, "reason": reason}
    connection.execute(sa.insert(corrections), correction | more)
    audit.record(connection, clinician, _ACTIONS[kind], state["patient_id"], subject_id=state["id"])


def rework_history(context: Context, connection: sa.Connection, patient_id: str) -> None:
    """Works out again what rests on the patient's other assessments, once those have changed."""
    flagged = sa.select(assessments).filter_by(
        patient_id=patient_id, repeated_retakes=True, withdrawn_at=None
    )
    for state in connection.execute(flagged).mappings().all():
        if not ends_in_repeated_retakes(connection, patient_id, state["id"]):
            change(context, connection, state, repeated_retakes=False)
    follow_trend(context, connection, patient_id)

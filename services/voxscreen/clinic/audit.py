"""The append-only trail of who read or changed what. It holds ids, never names or results."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from math import inf

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import audit
from voxscreen.runtime.logs import request_id
from voxscreen.runtime.storage.database import Database

SEEN_IN_A_LIST = "see_in_list"
# Of an assessment, a recording or a device, and not of the patient as such.
REFUSED_ITEMS = {"read": "refused_item_read", "change": "refused_item_change"}
# So much of a patient's id is their reference: enough to find their trail, and short enough to read out.
REFERENCE_LENGTH = 8
_REPEAT_S = 300
# Two lists of 50 for each of 2,000 clinicians. A read that is forgotten early is entered again.
_REMEMBERED = 200_000
_INSERT = sa.insert(audit)
_recent: OrderedDict[tuple[str | None, ...], float] = OrderedDict()
_remembering = threading.Lock()
# A page asks for several things at once, and each must wait to see whether another has made the entry.
_turns = [threading.Lock() for _ in range(256)]


def record(
    connection: sa.Connection,
    caller: Caller,
    action: str,
    *patient_ids: str | None,
    subject_id: str | None = None,
) -> None:
    """Adds an entry for each patient, or one with no patient, in the transaction that makes the change."""
    entry = {
        "actor_id": caller.id,
        "actor_kind": caller.kind,
        "action": action,
        "subject_id": subject_id,
        "request_id": request_id.get(),
    }
    connection.execute(_INSERT, [entry | {"patient_id": patient} for patient in patient_ids or (None,)])


def record_read(
    database: Database,
    caller: Caller,
    action: str,
    patient_ids: Iterable[str | None],
    subject_id: str | None = None,
) -> None:
    """Call this before replying. Repeats within five minutes are one entry, or polling would bury all."""
    reads = {patient: (caller.id, action, patient, subject_id) for patient in patient_ids}
    with _turns[hash(caller.id) % len(_turns)]:
        moment = time.monotonic()
        new = [patient for patient, read in reads.items() if _recent.get(read, 0) <= moment]
        if not new:
            return
        with database.write() as connection:
            record(connection, caller, action, *new, subject_id=subject_id)
        with _remembering:
            for patient in new:
                _recent[reads[patient]] = moment + _REPEAT_S
                _recent.move_to_end(reads[patient])
            while len(_recent) > _REMEMBERED or next(iter(_recent.values()), inf) <= moment:
                _recent.popitem(last=False)

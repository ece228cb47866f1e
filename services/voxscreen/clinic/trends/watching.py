"""Raising the priority of a visit at which the voice is worse, and telling the care team of it once."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.assessments import State, change, tell_care_team
from voxscreen.clinic.tables import assessments, events
from voxscreen.clinic.trends.history import read_history
from voxscreen.clinic.trends.points import VISIT_GAP, Visit
from voxscreen.clinic.trends.rule import Judgement, judge
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now

# A clinic that uploads its archive is not told of what happened years ago.
_NEWS_FOR = timedelta(days=365)
# Older marks stay as the care team saw them. This bounds the time for which the patient is locked.
_RECONSIDERED = 20

_READ = sa.select(assessments).filter_by(id=sa.bindparam("id"))
_MARKED = (
    sa.select(assessments)
    .where(assessments.c.patient_id == sa.bindparam("patient"), assessments.c.worsening.is_not(None))
    .order_by(assessments.c.recorded_at.desc())
    .limit(_RECONSIDERED)
)
_TOLD = sa.select(events.c.id).where(
    events.c.assessment_id.in_(sa.bindparam("ids", expanding=True)), events.c.kind == "worsening"
)


def _marked(connection: sa.Connection, patient_id: str) -> Sequence[State]:
    return connection.execute(_MARKED, {"patient": patient_id}).mappings().all()


def _marked_in(visit: Visit, marked: Sequence[State]) -> list[State]:
    return [state for state in marked if any(state["id"] == point.id for point in visit)]


def _mark_latest(
    context: Context,
    connection: sa.Connection,
    visits: Sequence[Visit],
    found: Judgement,
    marked: Sequence[State],
) -> None:
    """One try carries the visit's mark: the one that has it already, or else the worst."""
    visit, own = visits[-1], _marked_in(visits[-1], marked)
    kept = own[:1] if found.worsening else []
    for state in own[len(kept) :]:
        change(context, connection, state, worsening=None)
    if not found.worsening or visit[-1].recorded_at < now() - _NEWS_FOR:
        return
    worst = max(reversed(visit), key=lambda point: point.value("probability") or 0)
    state = kept[0] if kept else connection.execute(_READ, {"id": worst.id}).mappings().one()
    # A late recording may have come in between this mark and the one that the care team was told of.
    earlier = [each for each in marked if each not in own][:1] if kept else _marked_in(visits[-2], marked)
    known = {each["worsening"] for each in earlier}
    if state["worsening"] != found.worsening:
        state = change(context, connection, state, worsening=found.worsening)
    # A voice that stays worse is no news. A further step is, and so is a doubt that is settled.
    is_news = found.further or not known & {"measured", found.worsening}
    if is_news and not connection.scalar(_TOLD, {"ids": [point.id for point in visit]}):
        if state["reviewed"]:
            # The review was made without knowing of this.
            state = change(context, connection, state, reviewed=False)
        tell_care_team(context, connection, state, "worsening")


def _reconsider(context: Context, connection: sa.Connection, state: State) -> None:
    """An earlier visit can lose its mark, and never gains one: what counts is how the voice is now."""
    visits, baseline = read_history(connection, state["patient_id"], state["recorded_at"] + VISIT_GAP)
    place = next((index for index, visit in enumerate(visits) if _marked_in(visit, [state])), -1)
    worsening = judge(visits[: place + 1], baseline).worsening
    if worsening != state["worsening"]:
        change(context, connection, state, worsening=worsening)


def _follow(context: Context, connection: sa.Connection, patient_id: str, revised: str | None) -> bool:
    """False if no assessment can have changed."""
    visits, baseline = read_history(connection, patient_id)
    latest, marked = {point.id for visit in visits[-1:] for point in visit}, _marked(connection, patient_id)
    # A result in the latest visit, as nearly all are, changes no earlier visit's past.
    earlier = [] if revised in latest else [state for state in marked if state["id"] not in latest]
    if earlier:
        for state in earlier:
            _reconsider(context, connection, state)
        marked = _marked(connection, patient_id)
    found = judge(visits, baseline)
    if visits:
        _mark_latest(context, connection, visits, found, marked)
    return bool(marked or earlier or found.worsening)


def follow_trend(context: Context, connection: sa.Connection, patient_id: str) -> None:
    """Call this under the lock on the patient, after anything that changes their past. It can be repeated."""
    _follow(context, connection, patient_id, None)


def follow_result(context: Context, connection: sa.Connection, state: State) -> State:
    """The same, when this assessment's new revision is all that has changed. Returns it as it then is."""
    changed = _follow(context, connection, state["patient_id"], state["id"])
    return connection.execute(_READ, {"id": state["id"]}).mappings().one() if changed else state

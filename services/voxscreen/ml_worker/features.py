"""How long a decided recording keeps its features, which are most of what its rows weigh.

They serve to score it again when a late recording joins it under a new model. Without them its earlier
score stands. Its audio, its result and its reports are kept apart from them.
"""

from datetime import timedelta
from itertools import count

import sqlalchemy as sa

from voxscreen.clinic.tables import recordings
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now

KEPT_FOR = timedelta(days=30)
_BATCH = 50


def drop_expired_features(context: Context) -> None:
    expired = sa.select(recordings.c.id).where(recordings.c.features_expire_at < now()).limit(_BATCH)
    # An erasure or a merge may hold some, and they can wait.
    dropping = sa.update(recordings).where(recordings.c.id.in_(expired.with_for_update(skip_locked=True)))
    for _ in context.for_a_while(count()):
        with context.database.write_in_bulk() as connection:
            if connection.execute(dropping, {"features": None, "features_expire_at": None}).rowcount < _BATCH:
                return

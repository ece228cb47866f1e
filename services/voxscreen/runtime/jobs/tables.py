"""The workers that are alive, and the jobs that were given up."""

import sqlalchemy as sa

from voxscreen.runtime.storage.columns import Key, Moment, created_column, id_column, metadata, required

workers = sa.Table("workers", metadata, id_column(), required("seen_at", Moment))
failed_jobs = sa.Table(
    "failed_jobs",
    metadata,
    id_column(),
    required("job", sa.Text),
    required("key", Key),
    required("cause", sa.Text),
    created_column(),
)

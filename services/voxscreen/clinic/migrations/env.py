"""Alembic's entry point. The caller supplies the connection and its transaction."""

from alembic import context

from voxscreen.clinic.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()

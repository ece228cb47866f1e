"""Alembic's entry point. The caller supplies the connection and its transaction."""

from alembic import context

from voxscreen.runtime.storage.columns import metadata

# The metadata gives constraints their names.
context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()

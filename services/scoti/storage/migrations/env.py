"""Alembic's entry point. `scoti.storage.migrate` hands it an open transaction."""

from alembic import context

from scoti.storage.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    # For its naming convention.
    target_metadata=metadata,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()

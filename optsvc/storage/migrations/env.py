"""Alembic runs this file, on the connection and in the transaction that `migrate` gives it."""

from alembic import context

from optsvc.storage.migrations import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()

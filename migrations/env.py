"""Alembic's entry point. `app.storage.startup` supplies the connection."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True, transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()

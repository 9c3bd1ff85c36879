"""Writes the revision that the tables need: python -m migrations.generate "Message"."""

import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.script import ScriptDirectory

from limen_app.storage.startup import alembic_config, open_database
from limen_app.tables import COMPARISON

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        open_database(f"sqlite:///{Path(folder) / 'scratch.db'}") as database,
        database.writer.begin() as connection,
    ):
        config = alembic_config(connection=connection, **COMPARISON)
        number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")

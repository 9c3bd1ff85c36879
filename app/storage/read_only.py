"""Opens a SQLite database that this process may not write, such as one in a snapshot."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from limen_app.errors import SetupError
from limen_app.storage import hosts
from limen_app.storage.sqlite import sqlite3


def is_writable(file: Path) -> bool:
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def copy(file: Path, target: Path) -> Path:
    """A consistent copy, with the commits that are still in the write-ahead log."""
    hosts.check_unclaimed(file)
    if _beside(file, "-shm").exists() and _beside(file, "-wal").exists():
        # A service may be writing, and through these files SQLite keeps in step with it.
        with (
            closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(target)) as destination,
        ):
            source.backup(destination)
        return target
    # Nobody has it open, and SQLite would need to make those files.
    before = _state(file)
    for suffix in before:
        shutil.copyfile(_beside(file, suffix), _beside(target, suffix))
    if _state(file) != before:
        raise SetupError(f"{file} changed while it was read. Try again.")
    return target


def _beside(file: Path, suffix: str) -> Path:
    return file.with_name(file.name + suffix)


def _state(file: Path) -> dict[str, int]:
    """When the file and each of its logs last changed."""
    parts = {suffix: _beside(file, suffix) for suffix in ("", "-wal", "-journal")}
    return {suffix: part.stat().st_mtime_ns for suffix, part in parts.items() if part.exists()}

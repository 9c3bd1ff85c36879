"""Keeps a SQLite file to one host at a time.

WAL mode coordinates through shared memory, which hosts do not share, and file locks cannot be
trusted on cluster file systems. So each process keeps a fresh claim in a folder beside the file.
"""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from limen_app.errors import SetupError

_REFRESH_SECONDS, _STALE_SECONDS = 5, 30


@contextmanager
def claim(file: Path) -> Iterator[None]:
    folder, host = _claims_of(file), socket.gethostname()
    folder.mkdir(mode=0o700, exist_ok=True)
    mine, released = folder / f"{host}.{os.getpid()}", threading.Event()

    def refresh() -> None:
        while not released.wait(_REFRESH_SECONDS):
            with suppress(OSError):
                mine.touch()

    # Claim first and look second, so that two hosts starting together cannot both pass.
    mine.touch()
    try:
        _refuse_others(file, now=mine.stat().st_mtime)
        threading.Thread(target=refresh, daemon=True).start()
        yield
    finally:
        released.set()
        mine.unlink(missing_ok=True)


def check_unclaimed(file: Path) -> None:
    """For a reader that cannot write a claim of its own."""
    _refuse_others(file, now=time.time())


def _claims_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.hosts")


def _refuse_others(file: Path, now: float) -> None:
    hosts = set()
    for entry in _claims_of(file).glob("*"):
        # It has just gone, or is not ours to remove.
        with suppress(OSError):
            if now - entry.stat().st_mtime < _STALE_SECONDS:
                hosts.add(entry.stem)
            else:
                entry.unlink()
    if others := hosts - {socket.gethostname()}:
        raise SetupError(
            f"{file} is open on the host {min(others)}, and SQLite is unsafe across hosts. "
            "To share a database, use PostgreSQL: --database postgresql://HOST/NAME. "
            f"If that host has stopped, try again in {_STALE_SECONDS} seconds."
        )

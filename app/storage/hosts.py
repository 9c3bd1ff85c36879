"""Keeps a SQLite file to one host at a time.

WAL mode coordinates through shared memory, which hosts do not share, and file locks cannot be
trusted on cluster file systems. So each process keeps a fresh claim in a folder beside the file.
"""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.errors import SetupError

_REFRESH_SECONDS, _STALE_SECONDS = 5, 30


@contextmanager
def claim(file: Path) -> Iterator[None]:
    folder, host = file.with_name(f"{file.name}.hosts"), socket.gethostname()
    folder.mkdir(mode=0o700, exist_ok=True)
    mine, released = folder / f"{host}.{os.getpid()}", threading.Event()

    def refresh() -> None:
        while not released.wait(_REFRESH_SECONDS):
            with suppress(OSError):
                mine.touch()

    # Claim first and look second, so that two hosts starting together cannot both pass.
    mine.touch()
    try:
        if others := _live_hosts(folder, mine.stat().st_mtime) - {host}:
            raise SetupError(
                f"{file} is open on the host {min(others)}, and SQLite is unsafe across hosts. "
                "To share a database, use PostgreSQL: --database postgresql://HOST/NAME. "
                f"If that host has stopped, try again in {_STALE_SECONDS} seconds."
            )
        threading.Thread(target=refresh, daemon=True).start()
        yield
    finally:
        released.set()
        mine.unlink(missing_ok=True)


def _live_hosts(folder: Path, file_system_time: float) -> set[str]:
    hosts = set()
    for entry in folder.iterdir():
        with suppress(FileNotFoundError):
            if file_system_time - entry.stat().st_mtime < _STALE_SECONDS:
                hosts.add(entry.stem)
            else:
                entry.unlink()
    return hosts

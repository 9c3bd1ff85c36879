"""Keeps worker processes running."""

import logging
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from limen_app.jobs import presence
from limen_app.storage.database import Database

logger = logging.getLogger(__name__)

# Ctrl-C reaches the whole process group, and is the supervisor's to handle.
_WORKER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "import limen_app.worker; limen_app.worker.main()"
)
_CHECK_SECONDS = 0.25
_SHORTEST_LIFE = 3.0  # a worker that cannot start is not restarted in a tight loop
_GRACE_SECONDS = 3


@contextmanager
def supervising(database: Database, count: int) -> Iterator[None]:
    stop = threading.Event()
    keepers = [threading.Thread(target=_keep_one, args=(database, stop)) for _ in range(count)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        for keeper in keepers:
            keeper.join()


def _keep_one(database: Database, stop: threading.Event) -> None:
    while not stop.is_set():
        worker_id, started = f"worker_{secrets.token_hex(8)}", time.monotonic()
        # The worker ends when its standard input closes, so it never outlives this process.
        # -P keeps an `app` or `core` in the user's directory off its path.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER, worker_id],
            stdin=subprocess.PIPE,
            env={**os.environ, "LIMEN_DATABASE": database.address},
        )
        while process.poll() is None and not stop.wait(_CHECK_SECONDS):
            pass
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_GRACE_SECONDS)
        process.kill()
        process.wait()
        with suppress(SQLAlchemyError), database.write() as session:
            presence.retire(session, worker_id)
        if not stop.is_set():
            logger.warning("Worker %s ended with %s: replacing it", worker_id, process.returncode)
            stop.wait(started + _SHORTEST_LIFE - time.monotonic())

"""The API's end of one child process."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe

import psutil

from limen_app.errors import UnavailableError
from limen_app.offload.child import Call, Outcome
from limen_app.offload.spool import Spool
from limen_app.storage.database import Database

# Ctrl-C reaches the whole process group, and is the API's to handle.
_COMMAND = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "import limen_app.offload.child; limen_app.offload.child.main()"
)


class Process:
    """A running `app.offload.child`. `receive` and `exchange` block, so they need a thread."""

    def __init__(self, database: Database) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            # The child ends when its standard input closes, so it never outlives the API.
            # -P keeps an `app` or `core` in the user's directory off its path.
            self._popen = psutil.Popen(
                [sys.executable, "-P", "-c", _COMMAND, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "LIMEN_DATABASE": database.address},
            )
        self.last_used = time.monotonic()

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    @property
    def memory(self) -> int:
        """Its resident bytes."""
        with suppress(psutil.Error):
            return self._popen.memory_info().rss
        return 0

    def exchange(self, call: Call, body: Spool | None, reply: Spool) -> Outcome:
        with suppress(ConnectionError):  # `receive` reports it
            self._connection.send(call)
            if body is not None:
                for piece in body.pieces():
                    self._connection.send_bytes(piece)
                self._connection.send_bytes(b"")
        while not isinstance(message := self.receive(), Outcome):
            reply.write(message)
        return message

    def receive(self) -> Outcome | bytes:
        try:
            message: Outcome | bytes = self._connection.recv()
        except (EOFError, OSError) as error:
            raise UnavailableError(
                "The process that had this request ended, perhaps for lack of memory."
            ) from error
        return message

    def kill(self) -> None:
        with suppress(psutil.Error):
            self._popen.kill()

    def close(self) -> None:
        """Once no thread is using it."""
        self.kill()
        self._popen.communicate()
        self._connection.close()

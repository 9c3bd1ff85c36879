"""The process that does the API's heavy work, one call at a time, at a low priority.

It receives a `Call`, then the request's body if there is one. It sends the reply's bytes in
pieces, if the call makes any, and then an `Outcome`.
"""

import gc
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from sqlalchemy.exc import OperationalError
from threadpoolctl import threadpool_limits

from limen_app import logs
from limen_app.errors import RefusalError, TooLargeError
from limen_app.storage.database import OUTAGES, Database
from limen_core.fast import keep_freed_memory

_NICENESS = 5  # after simulators, but before training
_PRELOADED = ["limen_app.exports.service", "limen_app.web.pages"]


class Placeholder(Enum):
    """Stands for an argument that is not sent with the call."""

    DATABASE = auto()
    BODY = auto()


@dataclass(frozen=True)
class Call:
    """A module-level function, and its arguments."""

    function: Callable[..., Any]
    arguments: list[Any]


@dataclass(frozen=True)
class Outcome:
    """What a call returned, or raised."""

    value: Any = None
    error: Exception | None = None


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    threading.Thread(target=_end_with_the_api, daemon=True).start()
    _give_way()
    logs.configure()
    for module in _PRELOADED:
        import_module(module)
    threadpool_limits(1)
    keep_freed_memory()
    # A large body is a great many small lists, which the collector would walk again and again.
    gc.freeze()
    gc.set_threshold(100_000)
    database = Database(os.environ["LIMEN_DATABASE"])
    with suppress(EOFError, ConnectionError):
        connection.send(Outcome())  # ready
        while True:
            connection.send(_perform(connection.recv(), connection, database))


def _end_with_the_api() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _give_way() -> None:
    """For the processor and, where Linux runs out of it, for memory."""
    os.nice(_NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _perform(call: Call, connection: Connection, database: Database) -> Outcome:
    def filled(argument: Any) -> Any:
        if argument is Placeholder.BODY:
            return b"".join(iter(connection.recv_bytes, b""))
        return database if argument is Placeholder.DATABASE else argument

    try:
        result = call.function(*map(filled, call.arguments))
        if not isinstance(result, Iterator):
            return Outcome(result)
        for piece in result:
            connection.send(piece)
        return Outcome()
    except RefusalError as error:
        return Outcome(error=error)
    except MemoryError:
        return Outcome(error=out_of_memory())
    except OUTAGES as error:
        cause = RuntimeError(str(getattr(error, "orig", error)))
        return Outcome(error=OperationalError(None, None, cause))
    except Exception:
        return Outcome(error=RuntimeError(traceback.format_exc()))


def out_of_memory() -> TooLargeError:
    return TooLargeError("This request needs more memory than one may take. Send it in parts.")

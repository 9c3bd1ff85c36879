"""Runs every job's computation in a child process.

SciPy's LAPACK holds the interpreter lock for seconds on large matrices, which would stall a
worker's other jobs and its heartbeats. A child can also be stopped at once, and can die on its own.

Children are reused, so a quick job pays for no start. One that computes for long loses its
priority, whatever made it slow, and ends with its job, which also frees its memory.
"""

import logging
import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NoReturn, Protocol, TypeVar

import psutil

from limen_app.jobs.forks import ForkServer
from limen_core.progress import Progress

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
Computation = Callable[[Progress], Iterator[Result]]  # picklable, as are its results

_WATCH_SECONDS = 0.25
_QUICK_SECONDS = 0.75  # of processor time
_NICENESS = 10  # quick jobs and requests come first
_SPARE_CHILDREN = 4


class ChildDiedError(Exception):
    """The computation may succeed if it is tried again."""


class ComputationError(Exception):
    """Names what the computation raised. Its note has the traceback."""


def describe(error: Exception) -> str:
    named = isinstance(error, ComputationError | ChildDiedError)
    return str(error) if named else f"{type(error).__name__}: {error}"


class Runner(Protocol):
    """Yields a computation's results as they come.

    Meanwhile it calls `watch` with the progress. If that raises, the computation stops.
    """

    def __call__(
        self, compute: Computation[Result], watch: Progress, /
    ) -> Generator[Result, None, None]: ...


class Pool:
    """A worker's children. Create it before any thread. They start after `prepare`."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._server = ForkServer(_serve, prepare)
        self._idle: deque[_Child] = deque()
        self._busy: set[_Child] = set()
        threading.Thread(target=self._end_with_the_server, daemon=True).start()

    def run(self, compute: Computation[Result], watch: Progress) -> Generator[Result, None, None]:
        """A `Runner`."""
        child, reusable = self._take(), False
        self._busy.add(child)
        try:
            yield from child.run(compute, watch)
            reusable = not child.demoted and len(self._idle) < _SPARE_CHILDREN
        finally:
            self._busy.remove(child)
            if reusable:
                self._idle.append(child)
            else:
                child.close()

    def _take(self) -> "_Child":
        with suppress(IndexError):
            while not (child := self._idle.pop()).is_waiting():
                child.close()
            return child
        try:
            return _Child(*self._server.fork())
        except psutil.NoSuchProcess as error:
            raise ChildDiedError("The process was killed as it started.") from error
        except OSError:
            self._abandon()

    def _end_with_the_server(self) -> None:
        self._server.wait()
        self._abandon()

    def _abandon(self) -> NoReturn:
        """A worker that cannot compute must neither look well nor fail the jobs that it takes."""
        logger.error("This worker cannot start processes, so it leaves its jobs to another")
        for child in list(self._busy):
            child.kill()
        os._exit(1)


class _Child:
    def __init__(self, pid: int, connection: Connection) -> None:
        self._process, self._connection = psutil.Process(pid), connection
        self.demoted = False

    def is_waiting(self) -> bool:
        """An idle child sends nothing, so anything to read is the end of its connection."""
        return not self._connection.poll()

    def run(self, compute: Computation[Result], watch: Progress) -> Iterator[Result]:
        fraction, due = 0.0, time.monotonic() + _WATCH_SECONDS
        try:
            slow_from = self._process.cpu_times().user + _QUICK_SECONDS
            self._connection.send(compute)
            while True:
                if time.monotonic() >= due:
                    if not self.demoted and self._process.cpu_times().user > slow_from:
                        self._demote()
                    watch(fraction)
                    due = time.monotonic() + _WATCH_SECONDS
                if self._connection.poll(max(0, due - time.monotonic())):
                    match self._connection.recv():
                        case "progress", reached:
                            fraction = max(fraction, reached)
                        case "result", result:
                            yield result
                        case "error", error:
                            raise error
                        case _:
                            return
        except (EOFError, OSError, psutil.NoSuchProcess) as error:
            raise ChildDiedError("The process was killed, perhaps for lack of memory.") from error

    def _demote(self) -> None:
        self._process.nice(max(self._process.nice(), _NICENESS))
        self.demoted = True

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()

    def close(self) -> None:
        self.kill()
        self._connection.close()


def _serve(worker: Connection) -> None:
    """A child's life, which ends when the worker closes the connection."""
    while True:
        compute: Computation[Any] = worker.recv()
        try:
            for result in compute(lambda fraction: worker.send(("progress", fraction))):
                worker.send(("result", result))
            worker.send(("done", None))
        except Exception as cause:  # which may not survive pickling
            error = ComputationError(describe(cause))
            error.add_note(traceback.format_exc())
            worker.send(("error", error))

"""Runs queued jobs on the calling thread, for a process that has no worker."""

import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor

from limen_app.jobs.engine import Handler
from limen_app.jobs.isolation import Computation, Result, describe
from limen_app.jobs.queue import JobKind, forget, unfinished
from limen_app.storage.database import OUTAGES, Database
from limen_core.progress import Progress

_WATCH_SECONDS = 0.5


def run_here(compute: Computation[Result], watch: Progress) -> Generator[Result, None, None]:
    """A `Runner`."""
    due = time.monotonic() + _WATCH_SECONDS

    def progress(fraction: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            watch(fraction)
            due = time.monotonic() + _WATCH_SECONDS

    yield from compute(progress)


def drain(database: Database, handlers: Mapping[JobKind, Handler]) -> None:
    """Until none is left. A job that is interrupted stays queued, and starts again next time."""
    while jobs := off_the_loop(unfinished, database):
        for kind, job_id in jobs:
            try:
                handlers[kind].run(database, job_id)
            except OUTAGES:
                raise
            except Exception as error:
                handlers[kind].give_up(database, job_id, describe(error))
            off_the_loop(forget, database, job_id)


def off_the_loop(function: Callable[..., Result], *arguments: object) -> Result:
    """A notebook runs an event loop on the caller's thread, which DBOS and asyncio object to."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()

"""Runs a long computation in a child process.

SciPy's LAPACK holds the interpreter lock for seconds on large matrices, which would stall a
worker's asks and heartbeats. A child can also be stopped at once, and can die on its own.
"""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from core.progress import Progress

Result = TypeVar("Result")

_REPORT_SECONDS = 0.5
_NICENESS = 10  # asks and requests come first


class ChildDiedError(Exception):
    pass


def prepare(modules: list[str]) -> None:
    """Imports `modules` in the background: here, then in the process that children fork from."""
    multiprocessing.set_forkserver_preload(modules)

    def load() -> None:
        for module in modules:
            import_module(module)
        forkserver.ensure_running()

    threading.Thread(target=load, daemon=True).start()


@retry(retry=retry_if_exception_type(ChildDiedError), stop=stop_after_attempt(3), reraise=True)
def run_apart(compute: Callable[[Progress], Result], progress: Progress) -> Result:
    """`progress` is called here, twice a second. If it raises, the child is killed."""
    context = multiprocessing.get_context("forkserver")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_compute_and_send, args=(compute, sender), daemon=True)
    child.start()
    sender.close()
    fraction, due = 0.0, time.monotonic() + _REPORT_SECONDS
    try:
        while True:
            if time.monotonic() >= due:
                progress(fraction)
                due = time.monotonic() + _REPORT_SECONDS
            if receiver.poll(max(0, due - time.monotonic())):
                kind, content = receiver.recv()
                if kind == "error":
                    raise content
                if kind == "result":
                    return content  # type: ignore[no-any-return]
                fraction = max(fraction, content)
    except (EOFError, OSError) as error:
        raise ChildDiedError("The process was killed, perhaps for lack of memory.") from error
    finally:
        child.kill()
        child.join()
        receiver.close()


def _compute_and_send(compute: Callable[[Progress], Any], sender: Connection) -> None:
    os.nice(_NICENESS)
    # A broken pipe means that the worker is gone, and ends the computation too.
    with suppress(BrokenPipeError):
        try:
            sender.send(("result", compute(lambda fraction: sender.send(("progress", fraction)))))
        except Exception as error:
            sender.send(("error", error))

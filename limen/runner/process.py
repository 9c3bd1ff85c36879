"""Runs a solver under a keeper, and watches its processes and its disk."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from limen.runner import keeper
from limen.runner.keeper import MARK, Report
from limen.runner.simulators import NO_ROOM
from limen.runner.stopwatch import Stopwatch

WINDOWS_CONTROL_C_EXIT = 0xC000013A
_PROBE_BYTES, _LOW_BYTES = 1024, 2**20
# Looking at a tree reads the whole process table, so it gets this share of a core at most.
_LOOKING_SHARE = 0.005


class Solver:
    """One run's process tree. Its output goes to stdout.txt and stderr.txt in `folder`."""

    def __init__(self, arguments: list[str], folder: Path) -> None:
        self._folder, self._mark = folder, uuid.uuid4().hex
        self._next_look, self._stopped = 0.0, False
        self._disk_error: str | None = None
        inherited = {name: value for name, value in os.environ.items() if name != "LIMEN_TOKEN"}
        # Apart from the runner's group, so that what kills the runner leaves the keeper to tidy up.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        self._keeper = subprocess.Popen(
            [sys.executable, "-P", keeper.__file__],
            cwd=folder,
            env=inherited | {MARK: self._mark},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **apart,
        )
        assert self._keeper.stdin
        with suppress(OSError):  # it was signalled as it started
            self._keeper.stdin.write(json.dumps(arguments).encode() + b"\n")
            self._keeper.stdin.flush()

    def finish(self, stopwatch: Stopwatch) -> Report:
        """Returns once the whole tree has ended."""
        try:
            stopwatch.watch(self._wait, self._is_stopped)
        finally:
            printed, _ = self._keeper.communicate()
        if not printed:
            keeper.end(self._mark)
            return self._keeper_lost()
        report: Report = json.loads(printed)
        if error := self._disk_error or _probe(self._folder) or _cut_file(self._folder):
            report.setdefault("write_error", error)
        return report

    def _keeper_lost(self) -> Report:
        code = self._keeper.returncode
        if code < 0 or code == WINDOWS_CONTROL_C_EXIT:
            return Report(exit_code=code)
        return Report(start_error=f"the process that watches it exited with code {code}")

    def _wait(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(seconds)
        return self._keeper.returncode is not None

    def _is_stopped(self) -> bool:
        if (started := time.monotonic()) >= self._next_look:
            work = time.thread_time()
            self._look()
            self._next_look = started + (time.thread_time() - work) / _LOOKING_SHARE
        return self._stopped

    def _look(self) -> None:
        with suppress(psutil.Error):
            root = psutil.Process(self._keeper.pid)
            states = {process.status() for process in [root, *root.children(recursive=True)]}
            self._stopped = psutil.STATUS_STOPPED in states and psutil.STATUS_RUNNING not in states
        # A solver may free the space again, by deleting its scratch files, before it exits.
        with suppress(OSError):
            if shutil.disk_usage(self._folder).free < _LOW_BYTES:
                self._disk_error = self._disk_error or _probe(self._folder)


def _probe(folder: Path) -> str | None:
    """Why nothing more can be written there, if so. Only a write sees a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(_PROBE_BYTES))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return error.strerror if error.errno in NO_ROOM else None
    return None


def _cut_file(folder: Path) -> str | None:
    """A file that has reached `ulimit -f`, if any."""
    if sys.platform != "win32":
        import resource

        limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
        for file in folder.rglob("*") if limit != resource.RLIM_INFINITY else []:
            if file.is_file() and file.lstat().st_size == limit:
                return f"{file.name} has reached the limit on a file's size"
    return None

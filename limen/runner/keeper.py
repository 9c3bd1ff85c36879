"""The process that stands between the runner and one solver.

It ends the solver's whole tree when the solver exits or when its own standard input closes, as that
does however the runner dies. It writes the solver's output to disk, and so sees a write fail. It
shares the solver's process group, and so sees a signal that the solver catches and hides.

It is run as a script, and imports nothing of Limen so as to start quickly. It reads the command as
a line of JSON, and prints a `Report` as another.
"""

import ctypes
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, TypedDict

import psutil

# Every process of a run inherits this variable, which finds those whose parents have gone.
MARK = "LIMEN_RUN"
# What schedulers, shells and people send to stop a job, or to warn it of its end.
STOP_SIGNALS = [
    getattr(signal, f"SIG{name}")
    for name in ("TERM", "INT", "HUP", "QUIT", "USR1", "USR2", "XCPU", "BREAK")
    if hasattr(signal, f"SIG{name}")
]
_GRACE_SECONDS = 3  # between asking a process to end and killing it
_DRAIN_SECONDS = 1  # for a `tee` or the like to finish after the solver
_POLL_SECONDS = 0.02
_PR_SET_CHILD_SUBREAPER = 36


class Report(TypedDict, total=False):
    """How a run ended. Each field is there only if it applies."""

    start_error: str
    exit_code: int  # negative for a signal, and absent if the solver had to be stopped
    signal: int  # that came from outside the run
    write_error: str
    stdout_bytes: int  # at the solver's exit, if it left processes that may have printed more


def family(mark: str) -> list[psutil.Process]:
    """The living processes of a run, but for the caller."""
    caller, is_keeper = psutil.Process(), os.environ.get(MARK) == mark
    found = set(caller.children(recursive=True) if is_keeper else [])
    if not (is_keeper and sys.platform == "linux"):  # where orphans stay in the tree
        marked = {process for process in psutil.process_iter() if _is_marked(process, mark)}
        # On Windows a virtual environment starts Python by a launcher, which has the mark too.
        found |= marked - {caller, caller.parent()}
    return list(filter(_is_alive, found))


def end(mark: str) -> None:
    """Asks a run's processes to end, then kills them. Looks again, since they may start more."""
    started, asked = time.monotonic(), set()
    while (waited := time.monotonic() - started) < 2 * _GRACE_SECONDS and (left := family(mark)):
        for process in left:
            with suppress(psutil.Error):
                if waited > _GRACE_SECONDS:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked.update(left)
        time.sleep(_POLL_SECONDS)


def _is_marked(process: psutil.Process, mark: str) -> bool:
    with suppress(psutil.Error, OSError):
        # macOS hides the environment of its own programs, which the keeper's session still holds.
        is_keeper = os.environ.get(MARK) == mark
        if sys.platform == "darwin" and is_keeper and os.getsid(process.pid) == os.getpid():
            return True
        return process.environ().get(MARK) == mark
    return False


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class _Keeper:
    def __init__(self, arguments: list[str]) -> None:
        self._mark, self._report = os.environ[MARK], Report()
        self._stop = threading.Event()
        self._printed = dict.fromkeys(["stdout.txt", "stderr.txt"], 0)
        self._solver = _start(arguments)

    def keep(self) -> Report:
        streams = zip([self._solver.stdout, self._solver.stderr], self._printed, strict=True)
        copiers = [threading.Thread(target=self._copy, args=pair, daemon=True) for pair in streams]
        for thread in [*copiers, threading.Thread(target=self._await_runner, daemon=True)]:
            thread.start()
        while self._solver.poll() is None and not self._stop.wait(_POLL_SECONDS):
            self._note_signals()
            self._reap_orphans()
        if self._solver.returncode is not None:
            self._report["exit_code"] = self._solver.returncode
            self._drain(copiers[0])
        self._note_signals()
        end(self._mark)
        self._solver.poll()
        self._reap_orphans()
        for copier in copiers:
            copier.join(_GRACE_SECONDS)
        if copiers[0].is_alive():
            self._report["write_error"] = "the end of its output has not reached the disk"
        return self._report

    def _drain(self, copier: threading.Thread) -> None:
        """Output ends when every process has closed it. What a straggler adds is not whole."""
        copier.join(5 * _POLL_SECONDS)
        printed = self._printed["stdout.txt"]
        copier.join(_DRAIN_SECONDS)
        while copier.is_alive() and not (family(self._mark) or self._stop.is_set()):
            copier.join(_DRAIN_SECONDS)  # only the disk is slow
        if copier.is_alive():
            self._report["stdout_bytes"] = printed

    def _copy(self, stream: IO[bytes], name: str) -> None:
        assert isinstance(stream, io.BufferedReader)
        try:
            with Path(name).open("wb") as file:
                while chunk := stream.read1():
                    self._printed[name] += file.write(chunk)
                    file.flush()
        except OSError as error:
            self._report["write_error"] = error.strerror or str(error)
            self._stop.set()

    def _await_runner(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._stop.set()

    def _note_signals(self) -> None:
        if sys.platform != "win32":
            for number in signal.sigpending():
                if self._came_from_outside(number):
                    self._report["signal"] = number
                    self._stop.set()

    def _came_from_outside(self, number: int) -> bool:
        """Scripts clean up with `kill 0`, which is no interruption. Only Linux names the sender."""
        if sys.platform == "linux":
            sender = signal.sigwaitinfo([number]).si_pid
            with suppress(OSError):
                inside = sender == self._solver.pid or (sender and os.getsid(sender) == os.getpid())
                return not inside
        return True

    def _reap_orphans(self) -> None:
        if sys.platform == "linux":
            with suppress(ChildProcessError):
                peek = os.WEXITED | os.WNOHANG | os.WNOWAIT
                while (dead := os.waitid(os.P_ALL, 0, peek)) and dead.si_pid != self._solver.pid:
                    os.waitpid(dead.si_pid, 0)


def _start(arguments: list[str]) -> subprocess.Popen[bytes]:
    if sys.platform == "linux":
        # Orphans become this process's children, so that none can slip out of the tree.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    unblock = None
    if sys.platform != "win32":
        heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, heeded)
        unblock = partial(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
    pipe = subprocess.PIPE
    return subprocess.Popen(
        arguments, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, preexec_fn=unblock
    )


def main() -> None:
    arguments = json.loads(sys.stdin.readline())
    try:
        keeper = _Keeper(arguments)
    except (OSError, ValueError) as error:
        report = Report(start_error=str(error))
    else:
        report = keeper.keep()
    with suppress(OSError):  # the runner has gone
        os.write(sys.stdout.fileno(), json.dumps(report).encode())
    os._exit(0)  # threads may be blocked in reads


if __name__ == "__main__":
    main()

"""Starts a worker's child processes in milliseconds, with their modules already loaded.

A process with threads cannot fork safely, so the worker first forks a server that has none.
multiprocessing's own fork server listens on a socket in TMPDIR, which a cleaner may delete and a
long path cannot hold. This one needs no file.
"""

import gc
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

_PID_BYTES = 8


class ForkServer:
    """Create it before any thread. Each child runs `serve` on its end of a connection.

    The server calls `prepare` once, so that every child starts with what that loads.
    """

    def __init__(self, serve: Callable[[Connection], None], prepare: Callable[[], None]) -> None:
        self._socket, theirs = socket.socketpair()
        self._lock = threading.Lock()
        self._process = multiprocessing.get_context("fork").Process(
            target=self._run, args=(theirs, serve, prepare)
        )
        with theirs:
            self._process.start()

    def fork(self) -> tuple[int, Connection]:
        """A new child's process id, and a connection to it. OSError if the server has ended."""
        ours, theirs = multiprocessing.Pipe()
        with self._lock, theirs:
            socket.send_fds(self._socket, [b"+"], [theirs.fileno()])
            if not (pid := self._socket.recv(_PID_BYTES, socket.MSG_WAITALL)):
                raise ConnectionResetError("The fork server has ended.")
        return int.from_bytes(pid), ours

    def wait(self) -> None:
        """Returns once the server has ended."""
        self._process.join()

    def _run(
        self,
        requests: socket.socket,
        serve: Callable[[Connection], None],
        prepare: Callable[[], None],
    ) -> None:
        self._socket.close()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the worker decides when its children end
        prepare()
        gc.freeze()  # a collection would copy every page that the children share
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that none is left as a zombie
        try:
            while descriptors := socket.recv_fds(requests, 1, 1)[1]:
                with Connection(descriptors[0]) as connection:
                    if not (pid := os.fork()):
                        requests.close()
                        _run_child(serve, connection)
                requests.sendall(pid.to_bytes(_PID_BYTES))
        except ConnectionError:
            pass  # the worker is gone
        finally:
            for child in psutil.Process().children():
                with suppress(psutil.NoSuchProcess):
                    child.kill()


def _run_child(serve: Callable[[Connection], None], connection: Connection) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        serve(connection)
    finally:
        os._exit(0)

"""Where a body or a reply waits its turn, without taking the API's memory."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile

from limen_app.errors import QueueFullError, UnavailableError

SMALL_BYTES = 64 * 2**10
_PIECE_BYTES = 2**20
_closer = ThreadPoolExecutor(1, "spool")


class Allowance:
    """The bytes that the spools of one kind may hold together."""

    def __init__(self, size: int, kind: str) -> None:
        self._size, self._kind = size, kind
        self._held, self._lock = 0, threading.Lock()

    def take(self, count: int) -> None:
        with self._lock:
            if self._held + count > self._size:
                raise QueueFullError(
                    f"At most {self._size // 2**20:,} MiB of {self._kind} may wait at once."
                )
            self._held += count

    def give_back(self, count: int) -> None:
        with self._lock:
            self._held -= count


class Spool:
    """Bytes in an unnamed temporary file. A few stay in memory, and are never refused."""

    def __init__(self, allowance: Allowance) -> None:
        self._file = SpooledTemporaryFile(SMALL_BYTES)  # noqa: SIM115
        self._allowance, self._taken = allowance, 0
        self.size = 0

    @property
    def small(self) -> bool:
        return self.size <= SMALL_BYTES

    def write(self, content: bytes) -> None:
        self.size += len(content)
        if not self.small:
            self._allowance.take(len(content))
            self._taken += len(content)
        try:
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise UnavailableError(
                f"The service cannot write to its temporary directory: {error.strerror}."
            ) from error

    def read(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def pieces(self) -> Iterator[bytes]:
        self._file.seek(0)
        while piece := self._file.read(_PIECE_BYTES):
            yield piece

    def close(self) -> None:
        self._allowance.give_back(self._taken)
        self._taken = 0
        if self.small:
            self._file.close()
        else:  # freeing a large file may wait for a busy disk
            _closer.submit(self._file.close)

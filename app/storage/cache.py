"""This process's unpacked models, within a budget of the bytes that they really hold.

A model builds arrays as it is used, such as an n × n factor for its first sd, so a thread measures
each again after use. That thread also drops those whose owner any process has deleted.
"""

import ctypes
import gc
import sys
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from limen_app.storage.archive import unpack
from limen_app.storage.database import OUTAGES, Database
from limen_app.storage.footprint import footprint
from limen_app.storage.schema import Resource

_BYTES = 2**30
_ENTRIES = 4096
_TIDY_SECONDS = 1.0


@dataclass
class _Entry:
    database: Database
    table: type[Resource]  # the owner's
    version: tuple[int, ...]
    model: Any
    size: int
    used_at: float
    measured_at: float

    def may_have_grown(self, now: float) -> bool:
        """A use may build arrays for minutes, so measure 1, 2, 4, … seconds after the last."""
        return now - self.measured_at >= self.measured_at - self.used_at


class ModelCache:
    """Holds one version of each part of a resource, and drops the least recently used."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: OrderedDict[tuple[str, str], _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._tidier: threading.Thread | None = None
        self._dropped = False

    def get(
        self,
        database: Database,
        owner: Resource,
        read: Callable[[], bytes],
        part: str = "",
        version: tuple[int, ...] = (),
    ) -> Any:
        """The model in the archive that `read` returns. A later `version` replaces it."""
        key = owner.id, part
        with self._lock:
            if (entry := self._entry(database, key)) and entry.version == version:
                entry.used_at = time.monotonic()
                self._entries.move_to_end(key)
                return entry.model
        model, now = unpack(read()), time.monotonic()
        fresh = _Entry(database, type(owner), version, model, footprint(model), now, now)
        with self._lock:
            if (entry := self._entry(database, key)) and entry.version >= version:
                # Readers that arrived together share one model, and so the arrays that it builds.
                return entry.model if entry.version == version else model
            self._drop(key)
            self._entries[key] = fresh
            self._evict()
            if self._tidier is None:
                self._tidier = threading.Thread(target=self._tidy, name="cache", daemon=True)
                self._tidier.start()
        return model

    def holds(self, owner_id: str, part: str = "") -> bool:
        return (owner_id, part) in self._entries

    def _entry(self, database: Database, key: tuple[str, str]) -> _Entry | None:
        """Copies of a saved study have the same id, and may since have been told other results."""
        entry = self._entries.get(key)
        return entry if entry and entry.database is database else None

    def _tidy(self) -> None:
        """Runs for as long as the cache holds anything."""
        while True:
            time.sleep(_TIDY_SECONDS)
            with suppress(*OUTAGES):
                self._drop_deleted()
            self._measure()
            with self._lock:
                self._evict()
                dropped, self._dropped = self._dropped, False
                if not (dropped or self._entries):
                    self._tidier = None
                    return
            if dropped:
                _return_free_memory()

    def _drop_deleted(self) -> None:
        owners: defaultdict[tuple[Database, type[Resource]], set[str]] = defaultdict(set)
        with self._lock:
            for (owner_id, _), entry in self._entries.items():
                owners[entry.database, entry.table].add(owner_id)
        for (database, table), ids in owners.items():
            deleted = ids - _stored(database, table, ids)
            with self._lock:
                for key in [key for key in self._entries if key[0] in deleted]:
                    self._drop(key)

    def _measure(self) -> None:
        with self._lock:
            now = time.monotonic()
            due = [entry for entry in self._entries.values() if entry.may_have_grown(now)]
        for entry in due:
            entry.size, entry.measured_at = footprint(entry.model), now

    def _evict(self) -> None:
        # A model that alone passes the budget must not push all the others out before it goes.
        for key in [key for key, entry in self._entries.items() if entry.size > self._budget]:
            self._drop(key)
        held = sum(entry.size for entry in self._entries.values())
        while held > self._budget or len(self._entries) > _ENTRIES:
            held -= self._drop(next(iter(self._entries)))

    def _drop(self, key: tuple[str, str]) -> int:
        """Returns the bytes that this frees."""
        if key not in self._entries:
            return 0
        self._dropped = True
        return self._entries.pop(key).size


def _stored(database: Database, table: type[Resource], ids: set[str]) -> set[str]:
    if database.closed:
        return set()
    with database.read() as session:
        return set(session.scalars(select(table.id).where(table.id.in_(ids))))


def _return_free_memory() -> None:
    gc.collect()  # a model may be in a cycle, and the service otherwise seldom collects
    # glibc keeps freed arrays of up to 32 MiB in each thread's heap, until it is asked.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


models = ModelCache(_BYTES)

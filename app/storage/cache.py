"""This process's unpacked models. An archive never changes, so only size evicts one."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cachetools import LRUCache

from app.storage.archive import unpack

_BYTES = 2**30
_entries: LRUCache[str, tuple[Any, int]] = LRUCache(_BYTES, getsizeof=lambda entry: entry[1])
_lock = threading.Lock()


def unpacked(key: str, sample_count: int, read: Callable[[], bytes]) -> Any:
    with _lock, suppress(KeyError):
        return _entries[key][0]
    content = read()
    model = unpack(content)
    with _lock:
        # Asking for an sd adds an n × n factor.
        _entries[key] = model, min(_BYTES, len(content) + 8 * sample_count**2)
    return model


def holds(key: str) -> bool:
    return key in _entries

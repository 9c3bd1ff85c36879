"""A tighter limit than a request's own, for a library whose needs cannot be checked beforehand."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil


@contextmanager
def at_most(size: int) -> Iterator[None]:
    """On Linux, growing the process by more than `size` bytes raises `MemoryError`."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before, usage = resource.getrlimit(resource.RLIMIT_DATA), psutil.Process().memory_info()
    limit = usage.data + size
    if before[0] == resource.RLIM_INFINITY or limit < before[0]:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)

"""How much memory an object keeps alive."""

import gc
import sys
from types import FunctionType, ModuleType

import numpy as np


def footprint(root: object) -> int:
    """In bytes. What several parts share counts once, and classes and modules not at all."""
    seen: dict[int, object] = {}  # holding each object keeps its id from being used again
    pending = [root]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType):
            continue
        seen[id(item)] = item
        if isinstance(item, np.ndarray):
            pending.append(item.base)  # an array's size includes its data only if it is no view
        elif isinstance(item, FunctionType):
            pending += [item.__closure__, item.__defaults__]  # its globals are not the root's
        else:
            pending += gc.get_referents(item)
    return sum(map(sys.getsizeof, seen.values()))

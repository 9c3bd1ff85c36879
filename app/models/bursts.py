"""Small predictions that arrive together share one pass through the model.

For a few points, a pass costs nearly the same however many there are. The API's own process
makes the passes through small models, which take less time than handing them to a child would.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool

from limen_app.errors import RefusalError
from limen_app.models import predictions, stored
from limen_app.models.schemas import PredictionOptions
from limen_app.offload.pool import Caller, Lane, Pool
from limen_app.storage.database import Database

FEW_POINTS = 8
_MOST_REQUESTS = 128
# Work is points × samples², summed over outputs. This much holds the event loop for about 1 ms.
_QUICK_WORK, _WORK_OF_A_PASS = 2 * 10**7, 4 * 10**6

_Key = tuple[str, bool, bool, type]
_Replies = list[bytes | RefusalError]


@dataclass
class _Burst:
    requests: list[list[Any]] = field(default_factory=list)
    task: asyncio.Task[_Replies] = field(init=False)


_open: dict[_Key, _Burst] = {}
_turns: WeakValueDictionary[_Key, asyncio.Lock] = WeakValueDictionary()
# A first pass may also factorise a matrix, or compile a loop.
_warm: LRUCache[_Key, bool] = LRUCache(1024)


async def predict(
    database: Database, pool: Pool, model_id: str, x: list[Any], options: PredictionOptions
) -> bytes:
    """The JSON of `Predictions`, for at most `FEW_POINTS`."""
    key = model_id, options.mean_only, options.components, type(x[0] if x else None)
    burst = _open.get(key)
    if burst is None or len(burst.requests) >= _MOST_REQUESTS:
        burst = _open[key] = _Burst()
        # The task starts once the requests that have already arrived have had their turn.
        burst.task = asyncio.create_task(_answer(key, burst, database, pool, options))
    place = len(burst.requests)
    burst.requests.append(x)
    reply = (await asyncio.shield(burst.task))[place]
    if isinstance(reply, RefusalError):
        raise reply
    return reply


async def _answer(
    key: _Key, burst: _Burst, database: Database, pool: Pool, options: PredictionOptions
) -> _Replies:
    model_id = key[0]
    # One pass at a time, so that the next burst gathers meanwhile.
    async with _turns.setdefault(key, asyncio.Lock()):
        if _open.get(key) is burst:
            del _open[key]
        arguments = database, model_id, burst.requests, options
        held = stored.sizes_in_memory(model_id)
        if held and _warm.get(key) and _is_quick(held, sum(map(len, burst.requests))):
            return predictions.predict_each(*arguments)
        replies: _Replies
        if _is_quick(held or await run_in_threadpool(_sizes, database, model_id), 1):
            replies = await run_in_threadpool(predictions.predict_each, *arguments)
            _warm[key] = any(isinstance(reply, bytes) for reply in replies)
        else:
            caller = Caller(model_id)
            replies = await pool.value(Lane.POINTS, caller, predictions.predict_each, *arguments)
        return replies


def _sizes(database: Database, model_id: str) -> list[int]:
    reports = stored.ready_model(database, model_id).reports or {}
    return [report["sample_count"] for report in reports.values()]


def _is_quick(sample_counts: Sequence[int], points: int) -> bool:
    return sum(_WORK_OF_A_PASS + (points + 8) * (n + 200) ** 2 for n in sample_counts) < _QUICK_WORK

"""Small predictions that arrive together share one pass through the model.

For a few points, a pass costs nearly the same however many there are.
"""

import asyncio
from functools import partial
from typing import Any

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool

from app.errors import RefusalError
from app.models import predictions, stored
from app.models.schemas import PredictionOptions, Predictions
from app.storage.database import Database

_FEW_POINTS = 8
# Work is points × samples², summed over outputs. This much holds the event loop for about 1 ms.
_QUICK_WORK, _WORK_OF_A_PASS = 2 * 10**7, 4 * 10**6

_Key = tuple[str, bool, bool, type]
_open: dict[_Key, tuple[list[list[Any]], asyncio.Task[list[Predictions]]]] = {}
# A first pass may also factorise a matrix, or compile a loop.
_warm: LRUCache[_Key, bool] = LRUCache(1024)


async def predict(
    database: Database, model_id: str, x: list[Any], options: PredictionOptions
) -> Predictions:
    if 0 < len(x) <= _FEW_POINTS:
        key = model_id, options.mean_only, options.components, type(x[0])
        if key not in _open:
            # The task starts once the requests that have already arrived have had their turn.
            _open[key] = [], asyncio.create_task(_answer(key, database, model_id, options))
        requests, task = _open[key]
        place = len(requests)
        requests.append(x)
        try:
            return (await asyncio.shield(task))[place]
        except RefusalError:
            pass  # the fault may be another request's
    return await run_in_threadpool(predictions.predict, database, model_id, x, options)


async def _answer(
    key: _Key, database: Database, model_id: str, options: PredictionOptions
) -> list[Predictions]:
    requests, _ = _open.pop(key)
    compute = partial(predictions.predict_each, database, model_id, requests, options)
    count, sizes = sum(map(len, requests)), stored.sizes_in_memory(model_id)
    work = sum(_WORK_OF_A_PASS + (count + 8) * (n + 200) ** 2 for n in sizes)
    if key in _warm and 0 < work < _QUICK_WORK:
        return compute()
    replies = await run_in_threadpool(compute)
    _warm[key] = True
    return replies

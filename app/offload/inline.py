"""Does a request's heavy work where it is, for a process that serves nobody else."""

from collections.abc import Callable, Iterator
from typing import Any

from limen_app.offload.pool import Caller, Lane, Pool
from limen_app.offload.spool import Spool


class InlinePool(Pool):
    """It starts no child, so nothing limits a call's memory, and the caller simply waits."""

    async def _run(
        self, lane: Lane, caller: Caller, function: Callable[..., Any], *arguments: Any
    ) -> tuple[Any, Spool]:
        result = function(*(item.read() if isinstance(item, Spool) else item for item in arguments))
        reply = Spool(self._replies)
        if not isinstance(result, Iterator):
            return result, reply
        for piece in result:
            reply.write(piece)
        return None, reply

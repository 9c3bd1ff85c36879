"""Lets a request wait for a worker, holding neither a thread nor a connection."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

State = TypeVar("State")

_POLL_SECONDS = 2.0  # in case a signal is lost


class WaitingRoom:
    def __init__(self) -> None:
        self._waiting: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self._closed = False

    def wake(self, topic: str) -> None:
        for event in self._waiting.get(topic, ()):
            event.set()

    def close(self) -> None:
        """Ends every wait, so that shutting down answers them with 202."""
        self._closed = True
        for topic in self._waiting:
            self.wake(topic)

    async def until(
        self,
        topic: str,
        read: Callable[[], State],
        finished: Callable[[State], bool],
        seconds: float,
    ) -> State:
        """The state once it is finished, or as it is after `seconds`."""
        clock, event = asyncio.get_running_loop().time, asyncio.Event()
        deadline = clock() + seconds
        self._waiting[topic].add(event)
        try:
            while True:
                event.clear()
                state = await run_in_threadpool(read)
                if finished(state) or self._closed or clock() >= deadline:
                    return state
                with suppress(TimeoutError):
                    await asyncio.wait_for(event.wait(), min(_POLL_SECONDS, deadline - clock()))
        finally:
            self._waiting[topic].discard(event)
            if not self._waiting[topic]:
                del self._waiting[topic]

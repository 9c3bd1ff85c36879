"""Runs heavy requests in child processes, so that simulators and `/health` never wait for them.

Threads would not do: they share the interpreter lock, which a parser or LAPACK holds for seconds,
and they cannot be stopped or held to a memory limit.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from limen_app import limits
from limen_app.errors import TooLargeError, UnavailableError
from limen_app.offload.child import Call, Outcome, Placeholder, out_of_memory
from limen_app.offload.process import Process
from limen_app.offload.spool import Allowance, Spool
from limen_app.storage.database import Database

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

_LARGE_BYTES = 16 * 2**20  # such bodies go one at a time, whatever their lane
_BLOATED_BYTES = 512 * 2**20
_WATCH_SECONDS = 0.05
_START_ANOTHER_AFTER = 0.25  # seconds of waiting; a start takes far longer than most calls
_SPARE_SECONDS = 60


class Lane(Enum):
    """A kind of work. Each has one call running at a time, so that no kind holds up another."""

    PAGES = auto()  # and lists
    PLOTS = auto()
    POINTS = auto()  # predictions at a few
    BULK = auto()  # other predictions, analyses and exports
    WRITES = auto()  # uploads, and the checks of a large set for a model or a study

    @property
    def patience(self) -> float:
        """How long a call may run for a client that has left. A write's retry will find it done."""
        return 600 if self is Lane.WRITES else 5


async def _never() -> bool:
    return False


@dataclass(frozen=True)
class Caller:
    """Who waits for a call. Callers take turns in each lane."""

    id: str = ""
    has_left: Callable[[], Awaitable[bool]] = _never


class Pool:
    """The child processes. One is kept ready, and more start while several lanes are busy."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._processes: set[Process] = set()
        self._idle: asyncio.LifoQueue[Process] = asyncio.LifoQueue()
        self._turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()
        self._starting: asyncio.Task[None] | None = None
        self._threads = ThreadPoolExecutor(len(Lane) + 1, "offload")
        self._replies = Allowance(limits.WAITING_REPLY_BYTES, "replies")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._start_one()
        tidying = asyncio.create_task(self._tidy())
        try:
            yield
        finally:
            for task in filter(None, (tidying, self._starting)):
                task.cancel()
            for process in self._processes:
                process.kill()
            self._threads.shutdown()

    async def value(
        self, lane: Lane, caller: Caller, function: Callable[..., Value], *arguments: Any
    ) -> Value:
        """What the function returns, which should be small.

        Among the arguments, the database becomes the child's own, and a spool becomes its bytes.
        """
        result: Value
        result, nothing = await self._run(lane, caller, function, *arguments)
        nothing.close()
        return result

    async def spool(
        self, lane: Lane, caller: Caller, function: Callable[..., Iterator[bytes]], *arguments: Any
    ) -> Spool:
        """Like `value`, for a function that yields any number of bytes."""
        _, reply = await self._run(lane, caller, function, *arguments)
        return reply

    async def _run(
        self, lane: Lane, caller: Caller, function: Callable[..., Any], *arguments: Any
    ) -> tuple[Any, Spool]:
        body = next((item for item in arguments if isinstance(item, Spool)), None)
        call = Call(function, list(map(_sendable, arguments)))
        large = body is not None and body.size > _LARGE_BYTES
        reply = Spool(self._replies)
        async with AsyncExitStack() as stack:
            for queue in [(lane, caller.id), *(["large"] if large else []), lane]:
                await stack.enter_async_context(self._turns.setdefault(queue, asyncio.Lock()))
            if await caller.has_left():
                raise _abandoned()
            process = await self._take()
            if large:
                self._stop_idle(lambda other, last: not last or _is_bloated(other))
            exchange = self._in_thread(process.exchange, call, body, reply)
            try:
                outcome = await _watched(exchange, process, lane, caller)
            except BaseException:
                process.kill()
                await asyncio.gather(exchange, return_exceptions=True)
                self._stop(process)
                reply.close()
                raise
            # Python seldom gives back all the memory that millions of small objects took.
            if (large or isinstance(outcome.error, TooLargeError)) and _is_bloated(process):
                self._stop(process)
            else:
                process.last_used = time.monotonic()
                self._idle.put_nowait(process)
        if outcome.error:
            reply.close()
            raise outcome.error
        return outcome.value, reply

    async def _take(self) -> Process:
        start = None
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_START_ANOTHER_AFTER):
                    while not (process := await self._idle.get()).alive:
                        self._stop(process)
                    return process
            if start and start.done():
                start.result()  # if no child can start, the request fails
            start = self._start_one()

    def _start_one(self) -> asyncio.Task[None]:
        async def start() -> None:
            self._processes.add(process := Process(self._database))
            try:
                await self._in_thread(process.receive)
            except UnavailableError:
                self._processes.remove(process)
                process.close()
                raise
            self._idle.put_nowait(process)

        if self._starting is None or self._starting.done():
            self._starting = asyncio.create_task(start())
        return self._starting

    def _stop(self, process: Process) -> None:
        self._processes.remove(process)
        asyncio.get_running_loop().run_in_executor(None, process.close)
        if not self._processes:
            self._start_one()

    def _stop_idle(self, unwanted: Callable[[Process, bool], bool]) -> None:
        """`unwanted` is also told whether the process is the one that was used last."""
        idle = [self._idle.get_nowait() for _ in range(self._idle.qsize())]
        for process in reversed(idle):
            if unwanted(process, process is idle[0]):
                self._stop(process)
            else:
                self._idle.put_nowait(process)

    async def _tidy(self) -> None:
        """Stops spare processes, and renews the last one if it holds large models."""

        def unwanted(process: Process, last: bool) -> bool:
            unused = time.monotonic() - process.last_used > _SPARE_SECONDS
            return unused and (not last or _is_bloated(process))

        while True:
            await asyncio.sleep(_SPARE_SECONDS / 4)
            self._stop_idle(unwanted)

    def _in_thread(self, function: Callable[..., Any], *arguments: Any) -> asyncio.Future[Any]:
        return asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


async def _watched(
    exchange: asyncio.Future[Outcome], process: Process, lane: Lane, caller: Caller
) -> Outcome:
    """Raises once the call has taken too much memory, or has long had nobody to answer."""
    most, deadline = process.memory + limits.REQUEST_MEMORY, time.monotonic() + lane.patience
    while True:
        await asyncio.wait([exchange], timeout=_WATCH_SECONDS)
        if exchange.done():
            return exchange.result()
        if process.memory > most:
            logger.warning("Stopped a request that took over %d MiB", limits.REQUEST_MEMORY >> 20)
            raise out_of_memory()
        if time.monotonic() > deadline and await caller.has_left():
            raise _abandoned()


def _is_bloated(process: Process) -> bool:
    return process.memory > _BLOATED_BYTES


def _sendable(argument: Any) -> Any:
    if isinstance(argument, Database):
        return Placeholder.DATABASE
    return Placeholder.BODY if isinstance(argument, Spool) else argument


def _abandoned() -> UnavailableError:
    return UnavailableError("The client left before the reply was ready.")

"""Ask, run, tell, in several slots at once.

Each slot is a thread. The calling thread sends the heartbeats, and hands every trial back if it is
interrupted.
"""

import logging
import math
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from limen.errors import LimenError, PausedError
from limen.runner.simulators import Run, Simulator
from limen.runner.spool import DIRECTORY, Spool
from limen.transport import Json, Transport

logger = logging.getLogger("limen")

_LEASE_SECONDS = 600.0
_BEATS_PER_LEASE, _LONGEST_BEAT = 4, 60.0
_DURATION_MARGIN = 1.2
_HAND_BACK_SECONDS = 5.0  # schedulers follow SIGTERM with SIGKILL after about 30


@dataclass(frozen=True)
class Options:
    parallel: int = 1
    max_trials: int | None = None
    deadline: float = math.inf  # the time.time() at which this process will be killed
    expected_seconds: float = 0.0  # of a run, until one has been timed
    lease_seconds: float | None = None  # by default ten minutes, or the study's if shorter
    patience: float = 3600.0  # seconds to keep trying while the service is unreachable
    directory: Path = DIRECTORY
    worker: str = field(default_factory=lambda: f"{socket.gethostname()}:{os.getpid()}")


@dataclass
class Tally:
    completed: int = 0
    failed: int = 0
    reason: str = ""  # why the loop stopped asking


class Loop:
    def __init__(
        self, transport: Transport, study: Json, simulator: Simulator, options: Options
    ) -> None:
        if options.parallel < 1:
            raise ValueError("parallel must be at least 1.")
        self._transport, self._simulator, self._options = transport, simulator, options
        self._ask_path = f"/v1/studies/{study['id']}/ask"
        self._lease = options.lease_seconds or min(_LEASE_SECONDS, study["lease_seconds"])
        self._spool = Spool(transport, options.directory)
        self._lock, self._no_more_asks = threading.Lock(), threading.Event()
        self._held: dict[str, Run | None] = {}  # by the ask's key; None until it is answered
        self._durations: list[float] = []
        self._started, self._tally = 0, Tally()
        self._errors: list[BaseException] = []
        self._interrupted = False

    def run(self) -> Tally:
        count = self._options.parallel
        slots = [threading.Thread(target=self._slot, daemon=True) for _ in range(count)]
        try:
            for slot in slots:
                slot.start()
            while _join(slots, min(self._lease / _BEATS_PER_LEASE, _LONGEST_BEAT)):
                self._beat()
        except BaseException:
            self._hand_everything_back()
            _join(slots, _HAND_BACK_SECONDS)
            raise
        if self._errors:
            raise self._errors[0]
        return self._tally

    def _slot(self) -> None:
        key = uuid.uuid4().hex
        try:
            while self._reserve(key := uuid.uuid4().hex):
                self._take_turn(key)
                del self._held[key]
        except BaseException as error:
            # The other slots finish what they are running: it may be hours of work.
            self._errors.append(error)
            self._no_more_asks.set()
            self._hand_back(key)
            self._held.pop(key, None)

    def _reserve(self, key: str) -> bool:
        with self._lock:
            longest = max(self._durations, default=self._options.expected_seconds)
            if self._started == self._options.max_trials:
                self._tally.reason = f"The limit of {self._started} trials is reached."
            elif time.time() + _DURATION_MARGIN * longest >= self._options.deadline:
                self._tally.reason = "Another run would not end before the wall time."
            elif not self._no_more_asks.is_set():
                self._started += 1
                self._held[key] = None
                return True
            return False

    def _take_turn(self, key: str) -> None:
        with suppress(LimenError):
            self._spool.deliver_saved()
        patience = self._options.patience
        answer = self._transport.finish("POST", self._ask_path, self._ask(key), patience)
        with self._lock:
            if self._interrupted or not answer["trials"]:
                self._started -= 1
                run = None
            else:
                (trial,) = answer["trials"]
                fields = trial["id"], trial["number"], trial["attempt"], trial["x"]
                run = self._held[key] = Run(*fields, threading.Event())
        if run:
            self._simulate(run)
        elif answer["done"]:
            self._tally.reason = answer["reason"]
            self._no_more_asks.set()
        elif answer["paused"] and not answer["running_trials"]:
            raise PausedError(answer["reason"])
        else:
            self._no_more_asks.wait(answer["retry_after"])

    def _simulate(self, run: Run) -> None:
        started = time.monotonic()
        if (tell := self._simulator(run)) is None:
            self._post(f"/v1/trials/{run.trial_id}/release", {"attempt": run.attempt})
            return
        seconds = time.monotonic() - started
        metadata = {"seconds": round(seconds, 3), **tell.get("metadata", {})}
        tell |= {"attempt": run.attempt, "metadata": metadata}
        told = self._spool.deliver(run.trial_id, tell, self._options.patience)
        attempt = told["attempts"][run.attempt - 1]
        with self._lock:
            if attempt["status"] == "completed":
                self._durations.append(seconds)
                self._tally.completed += 1
                logger.info("Trial %d at %s gave %s", run.number, run.x, attempt["y"])
            else:
                self._tally.failed += 1
                logger.warning("Trial %d at %s failed: %s", run.number, run.x, attempt["reason"])

    def _beat(self) -> None:
        for run in filter(None, list(self._held.values())):
            trial = self._post(f"/v1/trials/{run.trial_id}/heartbeat", {"attempt": run.attempt})
            if trial.get("status") == "completed":
                run.cancelled.set()

    def _hand_everything_back(self) -> None:
        with self._lock:
            self._interrupted = True
            self._no_more_asks.set()
            held = dict(self._held)
        for run in filter(None, held.values()):
            run.cancelled.set()
        senders = [threading.Thread(target=self._hand_back, args=[k], daemon=True) for k in held]
        for sender in senders:
            sender.start()
        _join(senders, _HAND_BACK_SECONDS)

    def _hand_back(self, key: str) -> None:
        """Cancelling the ask releases its trial, even one that is still on its way here."""
        if ask_id := self._post(self._ask_path, self._ask(key), wait=0).get("id"):
            self._post(f"/v1/asks/{ask_id}/cancel", {})

    def _ask(self, key: str) -> Json:
        return {"key": key, "worker": self._options.worker, "lease_seconds": self._lease}

    def _post(self, path: str, body: Json, **query: float) -> Json:
        """One try, for messages whose loss the lease makes good."""
        try:
            reply: Json = self._transport.send("POST", path, body, query, patience=0).json()
        except LimenError as error:
            logger.debug("%s", error)
            return {}
        return reply


def _join(threads: list[threading.Thread], seconds: float) -> bool:
    """Whether any thread is still running after `seconds`."""
    deadline = time.monotonic() + seconds
    for thread in filter(threading.Thread.is_alive, threads):
        thread.join(max(0, deadline - time.monotonic()))
    return any(thread.is_alive() for thread in threads)

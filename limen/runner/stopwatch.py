"""Times a run, leaving out the time for which it was suspended."""

import math
import time
from collections.abc import Callable

from limen.runner.simulators import Run, failure
from limen.transport import Json

_TICK_SECONDS = 0.1
# A tick that takes longer shows that this process was itself stopped, or its machine asleep.
_LONGEST_TICK_SECONDS = 1.0


class Stopwatch:
    """Watches one run, until it ends, is cancelled or has used its time limit."""

    def __init__(self, run: Run, limit: float | None) -> None:
        self._run, self._limit = run, limit or math.inf
        self.seconds, self.was_suspended, self.expired = 0.0, False, False

    def watch(
        self, wait: Callable[[float], bool], is_stopped: Callable[[], bool] = lambda: False
    ) -> None:
        """`wait(seconds)` says whether the run has ended."""
        before, ended = time.monotonic(), False
        while not (ended or self.expired or self._run.cancelled.is_set()):
            ended, now = wait(_TICK_SECONDS), time.monotonic()
            if now - before > _LONGEST_TICK_SECONDS or (not ended and is_stopped()):
                self.was_suspended = True
            else:
                self.seconds += now - before
            before, self.expired = now, not ended and self.seconds >= self._limit

    def overrun(self) -> Json:
        return failure(f"The run passed its time limit of {self._limit:g} s.")

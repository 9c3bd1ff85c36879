"""When a runner may start another run, and what it has done so far."""

import math
import os
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path

from limen.runner.spool import DIRECTORY
from limen.transport import Json

_DURATION_MARGIN = 1.2
_PATIENCE_SECONDS = 3600.0


@dataclass(frozen=True)
class Options:
    """How a runner works on a study."""

    parallel: int = 1
    max_trials: int | None = None
    deadline: float = math.inf  # the time.time() at which this process will be killed
    expected_seconds: float = 0.0  # the most that a run takes, if that is known
    lease_seconds: float | None = None  # by default ten minutes, or the study's if shorter
    patience: float | None = None  # seconds to wait through an outage or a pause; an hour if None
    directory: Path = DIRECTORY
    worker: str = field(default_factory=lambda: f"{socket.gethostname()}:{os.getpid()}")

    @property
    def patience_seconds(self) -> float:
        return _PATIENCE_SECONDS if self.patience is None else self.patience


@dataclass
class Tally:
    """What a runner has done."""

    completed: int = 0
    failed: int = 0
    reason: str = ""  # why the loop stopped asking
    out_of_time: bool = False
    longest_seconds: float | None = None  # of a completed run
    outputs_given: dict[str, bool] = field(default_factory=dict)  # by any completed run

    def count_result(self, y: Json, seconds: float) -> None:
        self.completed += 1
        self.longest_seconds = max(seconds, self.longest_seconds or 0)
        for name, value in y.items():
            self.outputs_given[name] = self.outputs_given.get(name) or value is not None


def lack_of_time(options: Options, tally: Tally) -> str | None:
    """Why another run would not end before the deadline, if it would not."""
    needed, left = options.expected_seconds, options.deadline - time.time()
    if tally.longest_seconds is not None:
        needed = min(_DURATION_MARGIN * tally.longest_seconds, needed or math.inf)
    if needed < left:
        return None
    return f"A run may take {_span(needed)}, and the wall time ends in {_span(max(0, left))}."


def _span(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 3600 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:.3g} {unit}"

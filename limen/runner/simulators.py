"""What the loop needs from a simulator, and the simplest one: a Python function."""

import errno
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from limen.transport import Json

# The errors of a disk or a quota that is full, and of a limit on a file's size.
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_REASON_LENGTH = 2000  # the service keeps no more, and refuses a huge body


@dataclass(frozen=True)
class Run:
    """One attempt at a trial."""

    trial_id: str
    number: int
    attempt: int
    x: dict[str, Any]
    cancelled: threading.Event  # set when the result is no longer wanted from this process
    records: Json = field(default_factory=dict)  # the values of each scenario that x names


@dataclass(frozen=True)
class Interruption:
    """A run that something outside it disturbed. It says nothing about its point."""

    cause: str
    # The failure to tell if the same point keeps ending so, where the point may be to blame.
    if_repeated: Json | None = None


# Returns the body of a tell, or an interruption. Raising hands the trial back and ends the loop.
Simulator = Callable[[Run], Json | Interruption]


def has_scenarios(study: Json) -> bool:
    return any(column.get("scenarios") for column in study.get("inputs", ()))


def failure(reason: str) -> Json:
    return {"failed": True, "reason": reason[:_REASON_LENGTH]}


def from_function(function: Callable[..., Any]) -> Simulator:
    def simulate(run: Run) -> Json:
        try:
            return {"y": function(**run.x | run.records)}
        except Exception as error:
            # An error with no frame of the function's own is a wrong signature, not a crash.
            if isinstance(error, TypeError) and len(traceback.extract_tb(error.__traceback__)) == 1:
                raise
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                raise
            return failure(f"{type(error).__name__}: {error}")

    return simulate

"""What the loop needs from a simulator, and the simplest one: a Python function."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from limen.transport import Json


@dataclass(frozen=True)
class Run:
    """One attempt at a trial."""

    trial_id: str
    number: int
    attempt: int
    x: dict[str, Any]
    cancelled: threading.Event  # set when the result is no longer wanted from this process


# Returns the body of a tell, or None if cancelled. Raising hands the trial back and ends the loop.
Simulator = Callable[[Run], Json | None]


def failure(reason: str) -> Json:
    return {"failed": True, "reason": reason}


def from_function(function: Callable[..., Any]) -> Simulator:
    def simulate(run: Run) -> Json:
        try:
            return {"y": function(**run.x)}
        except Exception as error:
            # An error with no frame of the function's own is a wrong signature, not a crash.
            if isinstance(error, TypeError) and len(traceback.extract_tb(error.__traceback__)) == 1:
                raise
            return failure(f"{type(error).__name__}: {error}")

    return simulate

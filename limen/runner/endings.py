"""Tells the site's doing from the solver's, once a run has ended."""

import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

from limen.errors import LimenError
from limen.runner import slurm
from limen.runner.keeper import STOP_SIGNALS, Report
from limen.runner.process import WINDOWS_CONTROL_C_EXIT
from limen.runner.simulators import Interruption, failure
from limen.runner.stopwatch import Stopwatch
from limen.transport import Json

_TAIL_BYTES = 2**20
_NO_ROOM = re.compile("No space left on device|Dis[ck] quota exceeded|not enough space on the disk")
_STEP_CANCELLED = re.compile(r"\*\*\* STEP \S+ ON \S+ CANCELLED AT ")


def check_site(report: Report, folder: Path) -> None:
    """Raises if the machine is to blame, and would be for the next run too."""
    if "start_error" in report:
        raise LimenError(f"The command cannot be run: {report['start_error']}")
    # The solver's scratch files may be on another disk, of which only its complaint tells.
    complaints = filter(_NO_ROOM.search, tail(folder / "stderr.txt").splitlines()[-20:])
    if cause := report.get("write_error") or next(complaints, None):
        raise LimenError(f"The run in {folder} has no result, as its output is not whole: {cause}")
    if slurm.is_preempted():
        raise LimenError("Slurm has pre-empted this job, so the run that ended has no result.")


def interruption(
    report: Report, folder: Path, tell: Json, stopwatch: Stopwatch
) -> Interruption | None:
    """Why `tell`, which the run seems to give, is not to be believed."""
    failed = tell if tell.get("failed") else None
    if stopwatch.expired and "exit_code" not in report:
        return None
    if (name := _signal_name(report)) == "SIGKILL":
        blame = failure("The command was killed by signal 9 each time. Out of memory?")
        return Interruption("The solver got SIGKILL.", tell | blame)
    # Slurm also cancels a step when one of its tasks aborts, which may be the point's doing.
    if "signal" not in report and _STEP_CANCELLED.search(tail(folder / "stderr.txt")):
        return Interruption("Slurm cancelled the solver's step.", failed)
    if name:
        return Interruption(f"The solver got {name}.")
    if failed and stopwatch.was_suspended:
        return Interruption(f"It was suspended, and then failed. {tell['reason']}", failed)
    return None


def tail(file: Path, start: int = 0, end: int | None = None) -> str:
    """The last whole lines of a file, or of the part between two offsets."""
    with suppress(FileNotFoundError), file.open("rb") as stream:
        end = file.stat().st_size if end is None else end
        first = stream.seek(max(start, end - _TAIL_BYTES))
        text = stream.read(max(0, end - first)).decode("utf-8-sig", "replace")
        return text.partition("\n")[2] if first > start else text
    return ""


def _signal_name(report: Report) -> str | None:
    """Of a signal from outside the run. A segfault or an abort is the solver's own doing."""
    code = report.get("exit_code", 0)
    if sys.platform == "win32":
        return "Ctrl+C" if code == WINDOWS_CONTROL_C_EXIT else None
    # Shells, srun and mpirun pass on a child's signal as 128 plus its number.
    number = report.get("signal") or (-code if code < 0 else code - 128)
    return signal.Signals(number).name if number in (*STOP_SIGNALS, 9) else None

"""Ask, run, tell, in several slots at once.

Each slot is a thread. The calling thread only waits, so that a signal finds it free to hand every
trial back.
"""

import threading
import time
from collections import Counter
from contextlib import suppress

from limen.errors import LimenError, PausedError
from limen.runner.leases import HAND_BACK_SECONDS, Leases, join
from limen.runner.limits import Options, Tally, lack_of_time
from limen.runner.simulators import Interruption, Run, Simulator
from limen.runner.spool import Spool
from limen.text import logger
from limen.transport import Json, Transport

__all__ = ["Loop", "Options", "Tally"]

_WAKE_SECONDS = 0.05
_STALE_SECONDS = 30  # before then, a saved result is likely to be on its way from another runner
_MOST_INTERRUPTIONS = 3  # of one trial


class Loop:
    """Works on a study until it is done, or a limit in the options is reached."""

    def __init__(
        self, transport: Transport, study: Json, simulator: Simulator, options: Options
    ) -> None:
        if options.parallel < 1:
            raise ValueError("parallel must be at least 1.")
        self._simulator, self._options = simulator, options
        self._leases = Leases(transport, study, options)
        self._spool = Spool(transport, options.directory)
        self._lock, self._no_more_asks = threading.Lock(), threading.Event()
        self._started, self._tally = 0, Tally()
        self._interruptions: Counter[str] = Counter()
        self._paused_since: float | None = None
        self._errors: list[BaseException] = []

    def run(self) -> Tally:
        with suppress(LimenError):
            self._spool.deliver_saved()
        count = self._options.parallel
        slots = [threading.Thread(target=self._slot, daemon=True) for _ in range(count)]
        try:
            for thread in [*slots, threading.Thread(target=self._leases.keep_alive, daemon=True)]:
                thread.start()
            # A signal cannot interrupt a join on Windows, and spoils one before Python 3.13.
            while any(slot.is_alive() for slot in slots):
                time.sleep(_WAKE_SECONDS)
        finally:
            self._no_more_asks.set()
            self._leases.close()
            join(slots, HAND_BACK_SECONDS)
            for file in filter(lambda file: file.exists(), list(self._spool.in_flight)):
                logger.warning("A result that was not acknowledged is kept in %s.", file)
        if self._errors:
            raise self._errors[0]
        return self._tally

    def _slot(self) -> None:
        while self._reserve():
            key = self._leases.open()
            try:
                self._take_turn(key)
            except BaseException as error:
                self._stop_for(error)
                self._leases.hand_back(key)
            finally:
                self._leases.forget(key)

    def _stop_for(self, error: BaseException) -> None:
        """The other slots finish what they are running: it may be hours of work."""
        self._errors.append(error)
        self._no_more_asks.set()
        if self._options.parallel > 1 and not isinstance(error, PausedError):
            news = " ".join([str(error), *getattr(error, "__notes__", [])])
            logger.warning("No more runs will start. %s", news)

    def _reserve(self) -> bool:
        with self._lock:
            if self._no_more_asks.is_set():
                return False
            if self._started == self._options.max_trials:
                self._tally.reason = f"The limit of {self._started} trials is reached."
            elif reason := lack_of_time(self._options, self._tally):
                self._tally.reason, self._tally.out_of_time = reason, True
                if self._paused_since is not None:
                    self._errors.append(PausedError(f"The study is still paused. {reason}"))
            else:
                self._started += 1
                return True
            return False

    def _take_turn(self, key: str) -> None:
        with suppress(LimenError):
            self._spool.deliver_saved(older_than=_STALE_SECONDS)
        answer, run = self._leases.ask(key)
        self._follow_pause(answer)
        if run and self._simulate(run):
            return
        with self._lock:
            self._started -= 1
        if run:
            self._leases.hand_back(key)
        elif answer["done"]:
            self._tally.reason = answer["reason"]
            self._no_more_asks.set()
        else:
            self._leases.forget(key)
            self._no_more_asks.wait(answer["retry_after"])

    def _follow_pause(self, answer: Json) -> None:
        # A running trial may yet lift a pause that failures caused, so patience starts after it.
        paused = answer["paused"] and not answer["running_trials"]
        now, patience = time.monotonic(), self._options.patience_seconds
        # A simulator that has never worked was most likely started wrongly, and would only idle.
        broken = answer["paused_by_failures"] and self._tally.failed and not self._tally.completed
        hopeless = broken and self._options.patience is None
        with self._lock:
            before = self._paused_since
            self._paused_since = (before or now) if paused else None
        if paused and (hopeless or now - (before or now) >= patience):
            raise PausedError(answer["reason"])
        if paused and before is None:
            logger.warning(
                "Waiting up to %g s for the study to resume. %s", patience, answer["reason"]
            )
        elif before is not None and not answer["paused"]:
            logger.warning("The study has resumed.")

    def _simulate(self, run: Run) -> bool:
        """Whether the run was told. If not, its trial is to be handed back."""
        if run.cancelled.is_set():
            return False
        started = time.monotonic()
        outcome = self._simulator(run)
        if run.cancelled.is_set():
            return False
        tell = self._judge(run, outcome) if isinstance(outcome, Interruption) else outcome
        if tell is None:
            return False
        metadata = {"seconds": round(time.monotonic() - started, 3), **tell.get("metadata", {})}
        tell |= {"attempt": run.attempt, "metadata": metadata}
        trial = self._spool.deliver(run.trial_id, tell, self._options.patience_seconds)
        attempt = next(each for each in trial["attempts"] if each["number"] == run.attempt)
        with self._lock:
            self._count(run.number, tell.get("x", run.x), attempt, metadata["seconds"])
        return True

    def _judge(self, run: Run, interruption: Interruption) -> Json | None:
        """The failure to tell, if the point has by now been shown to be the cause."""
        with self._lock:
            self._interruptions[run.trial_id] += 1
            if self._interruptions[run.trial_id] < _MOST_INTERRUPTIONS:
                logger.warning("Trial %d is handed back. %s", run.number, interruption.cause)
                return None
        if interruption.if_repeated:
            return interruption.if_repeated
        raise LimenError(
            f"Trial {run.number} was interrupted {_MOST_INTERRUPTIONS} times. {interruption.cause} "
            f"If its point is to blame, say so: limen tell {run.trial_id} --failed REASON"
        )

    def _count(self, number: int, x: Json, attempt: Json, seconds: float) -> None:
        if attempt["status"] != "completed":
            self._tally.failed += 1
            logger.warning("Trial %d at %s failed: %s", number, x, attempt["reason"])
            return
        self._tally.count_result(attempt["y"], seconds)
        logger.info("Trial %d at %s gave %s", number, x, attempt["y"])
        if gaps := [name for name, value in attempt["y"].items() if value is None]:
            remark = attempt["reason"] or ""
            logger.warning("Trial %d gave no value for %s. %s", number, ", ".join(gaps), remark)

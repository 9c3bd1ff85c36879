"""The trials that a runner holds: asks for them, keeps them alive, and hands them back."""

import threading
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress

from limen.errors import LimenError
from limen.runner.limits import Options
from limen.runner.simulators import Run, has_scenarios
from limen.text import logger
from limen.transport import Json, Transport

_LEASE_SECONDS = 600.0
_BEATS_PER_LEASE, _LONGEST_BEAT = 4, 60.0
HAND_BACK_SECONDS = 5.0  # schedulers follow SIGTERM with SIGKILL after about 30


class Leases:
    """Each is known by its ask's key, so that it can be handed back before it is answered."""

    def __init__(self, transport: Transport, study: Json, options: Options) -> None:
        self._transport, self._options = transport, options
        self._ask_path = f"/v1/studies/{study['id']}/ask"
        self._seconds = options.lease_seconds or min(_LEASE_SECONDS, study["lease_seconds"])
        self._has_scenarios = has_scenarios(study)
        self._held: dict[str, Run | None] = {}
        self._troubles: dict[str, str | None] = {}  # of each key's last heartbeat
        self._lock, self._closed = threading.Lock(), threading.Event()

    def open(self) -> str:
        self._held[key := uuid.uuid4().hex] = None
        return key

    def ask(self, key: str) -> tuple[Json, Run | None]:
        patience = self._options.patience_seconds
        answer = self._transport.finish("POST", self._ask_path, self._body(key), patience)
        if not answer["trials"]:
            return answer, None
        (trial,) = answer["trials"]
        path, records = f"/v1/trials/{trial['id']}/records", {}
        if self._has_scenarios:
            records = self._transport.send("GET", path, None, {}, patience).json()
        cancelled = threading.Event()
        run = Run(trial["id"], trial["number"], trial["attempt"], trial["x"], cancelled, records)
        with self._lock:
            self._held[key] = run
            if self._closed.is_set():
                run.cancelled.set()
        return answer, run

    def forget(self, key: str) -> None:
        self._held.pop(key, None)
        self._troubles.pop(key, None)

    def hand_back(self, key: str) -> None:
        """One try, since the lease makes good its loss."""
        with suppress(LimenError):
            if run := self._held.get(key):
                self._post(f"/v1/trials/{run.trial_id}/release", {"attempt": run.attempt})
            # Cancelling the ask releases its trial, even one that is still on its way here.
            elif ask_id := self._post(self._ask_path, self._body(key), wait=0)["id"]:
                self._post(f"/v1/asks/{ask_id}/cancel", {})

    def close(self) -> None:
        """Ends the heartbeats, cancels any runs that are left, and hands their trials back."""
        with self._lock:
            self._closed.set()
            held = dict(self._held)
        for run in filter(None, held.values()):
            run.cancelled.set()
        senders = [threading.Thread(target=self.hand_back, args=[k], daemon=True) for k in held]
        for sender in senders:
            sender.start()
        join(senders, HAND_BACK_SECONDS)

    def keep_alive(self) -> None:
        """Sends heartbeats until `close`."""
        while not self._closed.wait(min(self._seconds / _BEATS_PER_LEASE, _LONGEST_BEAT)):
            for key, run in list(self._held.items()):
                trouble = self._beat(run) if run else None
                if run and key in self._held and trouble != self._troubles.get(key):
                    self._troubles[key] = trouble
                    news = trouble or "Its heartbeats get through again."
                    logger.warning("Trial %d: %s", run.number, news)

    def _beat(self, run: Run) -> str | None:
        """What is wrong, if anything."""
        try:
            trial = self._post(f"/v1/trials/{run.trial_id}/heartbeat", {"attempt": run.attempt})
            status = next(a["status"] for a in trial["attempts"] if a["number"] == run.attempt)
        except (LimenError, ValueError) as error:  # the latter for a proxy's page in place of JSON
            return f"Its heartbeat failed, so it may be offered to another simulator. {error}"
        if trial["status"] == "completed":
            run.cancelled.set()
        elif status == "expired":
            return "Its lease ran out, and another simulator has it too. The first result counts."
        return None

    def _body(self, key: str) -> Json:
        return {"key": key, "worker": self._options.worker, "lease_seconds": self._seconds}

    def _post(self, path: str, body: Json, **query: float) -> Json:
        reply: Json = self._transport.send("POST", path, body, query, patience=0).json()
        return reply


def join(threads: Iterable[threading.Thread], seconds: float) -> bool:
    """Whether any thread is still running after `seconds`."""
    deadline, living = time.monotonic() + seconds, [t for t in threads if t.is_alive()]
    for thread in living:
        thread.join(max(0, deadline - time.monotonic()))
    return any(thread.is_alive() for thread in living)

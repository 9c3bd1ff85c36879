"""Runs jobs on DBOS, and hands those of dead workers to live ones."""

import copy
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dbos import DBOS, DBOSPortableJSONSerializer
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from limen_app.jobs import presence
from limen_app.jobs.isolation import ChildDiedError, describe
from limen_app.jobs.queue import (
    APPLICATION,
    APPLICATION_VERSION,
    JobKind,
    connection_settings,
    declare,
    subject_of,
)
from limen_app.storage import signals
from limen_app.storage.database import OUTAGES, Database, through_outages

logger = logging.getLogger(__name__)

TRIES = 3
_SLOT_FREED_SECONDS = (0.01, 0.1)  # DBOS frees a job's slot just after its function returns


@dataclass(frozen=True)
class Handler:
    """A job may run more than once, so both functions must be safe to repeat."""

    run: Callable[[Database, str], None]  # given the job's id
    give_up: Callable[[Database, str, str], None]  # given the job's id and the reason
    concurrency: int


class Engine:
    def __init__(
        self, database: Database, worker_id: str, handlers: Mapping[JobKind, Handler]
    ) -> None:
        self._database, self._id, self._handlers = database, worker_id, handlers
        self._totals = {kind.value: {"count": 0.0, "seconds": 0.0} for kind in handlers}
        self._connected_since = self._beaten_at = time.monotonic()
        self._ended: deque[str] = deque()  # jobs whose work is stored
        self._ended_earlier: set[str] = set()  # those that ended before the last heartbeat

    def run(self, stop: threading.Event, chores: Callable[[Database], None]) -> None:
        """Takes jobs until `stop`, and does `chores` with each heartbeat."""
        self._beat()
        self._launch()
        logger.info("Worker %s is ready", self._id)
        with signals.listening(self._database, self._wake):
            while not stop.is_set():
                try:
                    self._beat()
                    self._recover()
                    self._clear_finished()
                    chores(self._database)
                except OUTAGES as error:
                    self._connected_since = time.monotonic()
                    logger.warning("The database is unavailable: %s", getattr(error, "orig", error))
                stop.wait(presence.HEARTBEAT_SECONDS)

    def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "executor_id": self._id,
                **connection_settings(self._database),
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )
        for kind, handler in self._handlers.items():
            DBOS.workflow(name=kind.value, max_recovery_attempts=TRIES - 1)(self._workflow(kind))
            # Declared after the launch, a queue would be noticed up to a second late.
            declare(self._database, kind, handler.concurrency)
        DBOS.launch()
        for kind in self._handlers:
            self._wake(kind.value)

    def _workflow(self, kind: JobKind) -> Callable[[str], None]:
        handler = self._handlers[kind]
        work = retry(
            retry=retry_if_exception_type(ChildDiedError),
            stop=stop_after_attempt(TRIES),
            reraise=True,
        )(handler.run)

        def run(job_id: str) -> None:
            started = time.monotonic()
            try:
                through_outages(work, self._database, job_id)
            except Exception as error:
                logger.exception("Job %s %s failed", kind, job_id)
                reason = describe(error)
                through_outages(handler.give_up, self._database, job_id, reason)
            seconds = time.monotonic() - started
            logger.info("Job %s for %s took %.3f s", kind, subject_of(job_id), seconds)
            self._ended.append(job_id)
            self._totals[kind]["count"] += 1
            self._totals[kind]["seconds"] += seconds
            for delay in _SLOT_FREED_SECONDS:
                threading.Timer(delay, self._wake, [kind.value]).start()

        # Only a step may queue a further job.
        return lambda job_id: DBOS.run_step({"name": kind.value}, run, job_id)

    def _wake(self, topic: str) -> None:
        if topic in self._handlers:
            DBOS.wake_queue(topic)

    def _beat(self) -> None:
        with self._database.write() as session:
            presence.beat(session, self._id, copy.deepcopy(self._totals))
            # Just after an outage, or a long wait for a lock, every worker looks silent.
            before, self._beaten_at = self._beaten_at, time.monotonic()
            if self._beaten_at - before > presence.SILENCE_SECONDS / 2:
                self._connected_since = self._beaten_at
            if self._beaten_at - self._connected_since > presence.SILENCE_SECONDS / 2:
                presence.retire_silent(session)

    def _recover(self) -> None:
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        with self._database.read() as session:
            gone = {str(job.executor_id) for job in running} - presence.registered_ids(session)
        if gone:
            logger.warning("Taking back the jobs of the lost workers %s", ", ".join(gone))
            DBOS.recover_workflows(list(gone))
            for kind in self._handlers:
                self._wake(kind.value)

    def _clear_finished(self) -> None:
        finished = DBOS.list_workflows(
            status=["SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"],
            limit=1000,
            load_input=False,
            load_output=False,
        )
        for job in finished:
            if job.status != "SUCCESS":
                lost = f"The job lost its worker {TRIES} times, perhaps for lack of memory."
                reason = "The job failed. See the log." if job.status == "ERROR" else lost
                logger.error("Giving up job %s %s: %s", job.name, job.workflow_id, job.status)
                self._handlers[JobKind(job.name)].give_up(self._database, job.workflow_id, reason)
        # On a full disk, DBOS fails to record a job's end, and would leave it running for ever.
        if cleared := {job.workflow_id for job in finished} | self._ended_earlier:
            DBOS.delete_workflows(list(cleared))
        self._ended_earlier = {self._ended.popleft() for _ in range(len(self._ended))} - cleared

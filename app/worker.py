"""The worker process. `app.cli.supervisor` starts it, with its id as the argument."""

import gc
import logging
import os
import signal
import sys
import threading

from threadpoolctl import threadpool_limits

from app import logs
from app.jobs import isolation
from app.jobs.engine import Engine, Handler
from app.jobs.queue import JobKind
from app.models import training
from app.storage.database import Database
from app.storage.idempotency import forget_old_receipts
from app.studies import planning, trials

HANDLERS = {
    JobKind.TRAIN_MODEL: Handler(training.train, training.give_up, concurrency=1),
    JobKind.ADVANCE_STUDY: Handler(planning.advance, planning.give_up, concurrency=4),
}


def do_chores(database: Database) -> None:
    trials.expire_all_leases(database)
    with database.write() as session:
        forget_old_receipts(session)


def main() -> None:
    worker_id = sys.argv[1]
    logs.configure()
    threadpool_limits(1)
    isolation.prepare(["app.models.fitting", "core.warm_up"])
    gc.freeze()  # so that a collection does not walk the libraries' objects
    stop = threading.Event()

    def stop_with_supervisor() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=stop_with_supervisor, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        Engine(Database(os.environ["LIMEN_DATABASE"]), worker_id, HANDLERS).run(stop, do_chores)
    except Exception:
        logging.getLogger("app.worker").exception("Worker %s failed", worker_id)
    # Running jobs are not waited for: another worker starts them again.
    os._exit(0 if stop.is_set() else 1)

"""The worker process. `app.cli.supervisor` starts it, with its id as the argument."""

import gc
import logging
import os
import signal
import sys
import threading
from functools import partial

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from limen_app import logs
from limen_app.jobs import isolation
from limen_app.jobs.engine import Engine, Handler
from limen_app.jobs.queue import JobKind
from limen_app.models import training
from limen_app.storage.database import Database
from limen_app.storage.idempotency import forget_old_receipts
from limen_app.storage.postgresql import WORKER_POOL
from limen_app.studies import analyses, planning, trials
from limen_core.fast import keep_freed_memory
from limen_core.warm_up import warm_up

_MOST_CORES = 8  # for one training, since each output may take a gigabyte


def handlers(run: isolation.Runner, cores: int = 1) -> dict[JobKind, Handler]:
    """Memory limits how many large jobs run at once. Small ones should never have to queue."""
    train, advance = partial(training.train, run, cores), partial(planning.advance, run)
    advance_large = partial(advance, takes_large=True)
    return {
        JobKind.TRAIN_MODEL: Handler(train, training.give_up, concurrency=1),
        JobKind.ADVANCE_STUDY: Handler(advance, planning.give_up, concurrency=12),
        JobKind.ADVANCE_LARGE_STUDY: Handler(advance_large, planning.give_up, concurrency=2),
    }


def do_chores(database: Database) -> None:
    trials.expire_all_leases(database)
    analyses.review_stops(database)
    with database.write() as session:
        forget_old_receipts(session)


def main() -> None:
    worker_id = sys.argv[1]
    logs.configure()
    threadpool_limits(1)
    keep_freed_memory()
    pool = isolation.Pool(warm_up)
    gc.freeze()  # so that a collection does not walk the libraries' objects
    stop = threading.Event()

    def stop_with_supervisor() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=stop_with_supervisor, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        database = Database(os.environ["LIMEN_DATABASE"], WORKER_POOL)
        cores = min(cpu_count(), _MOST_CORES)  # within the affinity mask and any container's quota
        Engine(database, worker_id, handlers(pool.run, cores)).run(stop, do_chores)
    except Exception:
        logging.getLogger("limen_app.worker").exception("Worker %s failed", worker_id)
    # Running jobs are not waited for: another worker starts them again.
    os._exit(0 if stop.is_set() else 1)

"""Prometheus metrics. Request times are this process's own; the rest come from the database."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from limen_app.jobs import presence, queue
from limen_app.storage.database import Database
from limen_app.studies.tables import Ask, Study

_REQUESTS = Histogram(
    "limen_request_seconds",
    'Time to answer a request. For ask latency, select operation="ask".',
    ["operation", "status"],
    buckets=(0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
    registry=None,
)


class RequestTimer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", None) or "other"
                _REQUESTS.labels(operation, message["status"]).observe(
                    time.perf_counter() - started
                )
            await send(message)

        await self._app(scope, receive, timed_send)


class _State(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("limen_jobs", "Queue depth.", labels=["kind", "state"])
        for labels, count in queue.depths(self._database).items():
            jobs.add_metric(labels, count)
        yield jobs
        with self._database.read() as session:
            workers = presence.live_workers(session)
            asks = session.execute(select(func.count()).where(Ask.status == "queued")).scalar_one()
            running = session.scalar(select(func.sum(Study.running_trials))) or 0
        yield GaugeMetricFamily("limen_workers", "Live workers.", len(workers))
        yield GaugeMetricFamily("limen_queued_asks", "Asks that wait for a worker.", asks)
        yield GaugeMetricFamily("limen_running_trials", "Trials that hold a lease.", running)
        times = SummaryMetricFamily("limen_job_seconds", "Job times.", labels=["kind", "worker"])
        for worker in workers:
            for kind, total in worker.totals.items():
                times.add_metric([kind, worker.id], total["count"], total["seconds"])
        yield times


def render(database: Database) -> bytes:
    registry = CollectorRegistry()
    registry.register(_REQUESTS)
    registry.register(_State(database))
    return generate_latest(registry)

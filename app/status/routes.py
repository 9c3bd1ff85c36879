from anyio import CapacityLimiter, to_thread
from fastapi.responses import PlainTextResponse

from limen_app.http import routing
from limen_app.http.parameters import Db
from limen_app.status import metrics, service

router = routing.router("Service")

# The shared threads may all be waiting to write, behind a large upload.
_own_threads = CapacityLimiter(2)


@router.get("/health", summary="Check the database and the workers")
async def health(database: Db) -> service.Health:
    """Needs no token."""
    return await to_thread.run_sync(service.health, database, limiter=_own_threads)


@router.get("/metrics", response_class=PlainTextResponse, summary="Read Prometheus metrics")
def read_metrics(database: Db) -> bytes:
    return metrics.render(database)

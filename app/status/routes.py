from fastapi.responses import PlainTextResponse

from app.http import routing
from app.http.parameters import Db
from app.status import metrics, service

router = routing.router("Service")


@router.get("/health", summary="Check the database and the workers")
def health(database: Db) -> service.Health:
    """Needs no token."""
    return service.health(database)


@router.get("/metrics", response_class=PlainTextResponse, summary="Read Prometheus metrics")
def read_metrics(database: Db) -> bytes:
    return metrics.render(database)

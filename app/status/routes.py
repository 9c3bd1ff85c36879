from app.http import routing
from app.http.parameters import Db
from app.status import service

open_router = routing.router("Service")


@open_router.get("/health", summary="Check the database and the workers")
def health(database: Db) -> service.Health:
    """Needs no token."""
    return service.health(database)

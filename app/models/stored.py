"""A trained model's fitted objects, from this process's cache or the database."""

import threading
from contextlib import suppress
from typing import Any

from cachetools import TTLCache

from limen_app.errors import ConflictError
from limen_app.models.tables import FittedOutput, Model
from limen_app.storage import cache
from limen_app.storage.database import Database
from limen_core.ensembles.residuals import Residuals
from limen_core.model import Model as Ensemble

# A ready model never changes. Another API process learns of its deletion within this second.
_recent: TTLCache[str, Model] = TTLCache(maxsize=1024, ttl=1.0)
_recent_lock = threading.Lock()


def ready_model(database: Database, model_id: str) -> Model:
    """With its sample set's declaration loaded."""
    with _recent_lock, suppress(KeyError):
        return _recent[model_id]
    with database.read() as session:
        model = Model.find(session, model_id)
        _ = model.sample_set
    if model.status != "ready":
        raise ConflictError(f"The model is {model.status}, not ready. {model.error or ''}".strip())
    with _recent_lock:
        _recent[model.id] = model
    return model


def forget(model_id: str) -> None:
    with _recent_lock:
        _recent.pop(model_id, None)


def sizes_in_memory(model_id: str) -> list[int]:
    """Each output's number of samples, or nothing if any of the model must first be read."""
    with _recent_lock:
        model = _recent.get(model_id)
    reports = (model and model.reports) or {}
    held = all(cache.models.holds(model_id, output) for output in reports)
    return [report["sample_count"] for report in reports.values()] if held else []


def ensemble(database: Database, model: Model, output: str) -> Ensemble:
    found: Ensemble = _archive(database, model, output)["model"]
    return found


def residuals(database: Database, model: Model, output: str) -> Residuals:
    found: Residuals = _archive(database, model, output)["residuals"]
    return found


def _archive(database: Database, model: Model, output: str) -> Any:
    def read() -> bytes:
        with database.read() as session:
            Model.find(session, model.id)
            return session.get_one(FittedOutput, (model.id, output)).archive

    return cache.models.get(database, model, read, output)

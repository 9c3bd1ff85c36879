"""A trained model's fitted objects, from this process's cache or the database."""

from typing import Any

from app.errors import ConflictError
from app.models.tables import FittedOutput, Model
from app.storage.cache import unpacked
from app.storage.database import Database
from core.ensembles.ensemble import Ensemble
from core.ensembles.residuals import Residuals


def ready_model(database: Database, model_id: str) -> Model:
    """With its sample set loaded."""
    with database.read() as session:
        model = Model.find(session, model_id)
        _ = model.sample_set
    if model.status != "ready":
        raise ConflictError(f"The model is {model.status}, not ready. {model.error or ''}".strip())
    return model


def ensemble(database: Database, model: Model, output: str) -> Ensemble:
    found: Ensemble = _archive(database, model, output)["ensemble"]
    return found


def residuals(database: Database, model: Model, output: str) -> Residuals:
    found: Residuals = _archive(database, model, output)["residuals"]
    return found


def _archive(database: Database, model: Model, output: str) -> Any:
    def read() -> bytes:
        with database.read() as session:
            Model.find(session, model.id)
            return session.get_one(FittedOutput, (model.id, output)).archive

    assert model.reports is not None
    return unpacked(f"{model.id}/{output}", model.reports[output]["sample_count"], read)

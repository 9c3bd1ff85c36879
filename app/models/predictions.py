"""Predictions from a trained model."""

from typing import Any

from app.errors import ConflictError
from app.models.schemas import (
    ComponentPrediction,
    OutputPrediction,
    PredictionOptions,
    Predictions,
)
from app.models.tables import FittedOutput, Model
from app.sample_sets import points
from app.storage.cache import unpacked
from app.storage.database import Database
from core.arrays import Array
from core.ensembles.ensemble import Ensemble


def predict(
    database: Database, model_id: str, requested: list[Any], options: PredictionOptions
) -> Predictions:
    with database.read() as session:
        model = Model.find(session, model_id)
        space = model.sample_set.space
    if model.status != "ready":
        raise ConflictError(f"The model is {model.status}, not ready. {model.error or ''}".strip())
    x = points.to_predict(requested, space, len(model.output_names))
    unit = space.to_unit(x)
    return Predictions(
        outputs={
            output: _predict_output(_ensemble(database, model, output), unit, options)
            for output in model.output_names
        },
        extrapolation=space.outside(x).any(axis=1).tolist(),
    )


def _ensemble(database: Database, model: Model, output: str) -> Ensemble:
    def read() -> bytes:
        with database.read() as session:
            Model.find(session, model.id)
            return session.get_one(FittedOutput, (model.id, output)).archive

    ensemble: Ensemble = unpacked(f"{model.id}/{output}", model.sample_count, read)
    return ensemble


def _predict_output(
    ensemble: Ensemble, unit: Array, options: PredictionOptions
) -> OutputPrediction:
    prediction = ensemble.predict(unit, with_sd=not options.mean_only)
    reply = OutputPrediction(mean=prediction.mean.tolist())
    if prediction.sd is not None:
        reply.sd = prediction.sd.tolist()
        reply.lower, reply.upper = (bound.tolist() for bound in prediction.interval())
    if options.components:
        columns = zip(
            ensemble.members, prediction.member_means.T, prediction.weights.T, strict=True
        )
        reply.components = {
            name: ComponentPrediction(mean=mean.tolist(), weight=weight.tolist())
            for name, mean, weight in columns
        }
    return reply

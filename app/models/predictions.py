"""Predictions from a trained model."""

from typing import Any

from app.models import stored
from app.models.schemas import (
    ComponentPrediction,
    OutputPrediction,
    PredictionOptions,
    Predictions,
)
from app.sample_sets import points
from app.storage.database import Database
from core.arrays import Array
from core.ensembles.ensemble import Ensemble


def predict(
    database: Database, model_id: str, requested: list[Any], options: PredictionOptions
) -> Predictions:
    model = stored.ready_model(database, model_id)
    space = model.sample_set.space
    x = points.to_predict(requested, space, len(model.output_names))
    unit = space.to_unit(x)
    return Predictions(
        outputs={
            output: _predict_output(stored.ensemble(database, model, output), unit, options)
            for output in model.output_names
        },
        extrapolation=space.outside(x).any(axis=1).tolist(),
    )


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

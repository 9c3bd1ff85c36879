"""Predictions from a trained model."""

import io
from itertools import accumulate, chain, pairwise, starmap
from typing import Any

import numpy as np

from app.errors import InvalidError
from app.models import stored
from app.models.schemas import (
    PredictionOptions,
    Predictions,
)
from app.sample_sets import points
from app.storage.database import Database
from core.arrays import Array, Mask
from core.ensembles.ensemble import Prediction


def predict(
    database: Database, model_id: str, requested: list[Any], options: PredictionOptions
) -> Predictions:
    return predict_each(database, model_id, [requested], options)[0]


def predict_each(
    database: Database, model_id: str, requests: list[list[Any]], options: PredictionOptions
) -> list[Predictions]:
    """Several requests' points in one pass."""
    found, beyond = _compute(database, model_id, list(chain(*requests)), options.mean_only)
    outputs = {name: _columns(*result, options.components) for name, result in found.items()}
    columns = {"outputs": outputs, "extrapolation": beyond}
    parts = starmap(slice, pairwise(accumulate(map(len, requests), initial=0)))
    return [Predictions.model_validate(_listed(columns, part)) for part in parts]


def predict_array(database: Database, model_id: str, content: bytes, mean_only: bool) -> bytes:
    """From a matrix of points to a record for each, both as `.npy`."""
    try:
        x = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # the header is parsed as Python, and may claim any size
        raise InvalidError(
            f"The body is not a .npy array of numbers: {str(error)[:200]}"
        ) from error
    found, beyond = _compute(database, model_id, x, mean_only)
    columns = [_statistics(prediction) for prediction, _ in found.values()]
    fields = [(name, float, (len(columns),)) for name in columns[0]]
    records = np.empty(len(x), [*fields, ("extrapolation", bool)])
    records["extrapolation"] = beyond
    for j, statistics in enumerate(columns):
        for name, values in statistics.items():
            records[name][:, j] = values
    np.save(file := io.BytesIO(), records)
    return file.getvalue()


def _compute(
    database: Database, model_id: str, requested: list[Any] | Array, mean_only: bool
) -> tuple[dict[str, tuple[Prediction, list[str]]], Mask]:
    """Each output's prediction and members' names, and which points are outside the bounds."""
    model = stored.ready_model(database, model_id)
    space = model.sample_set.space
    x, beyond = points.to_predict(requested, space, len(model.output_names))
    unit, found = space.to_unit(x), {}
    for output in model.output_names:
        ensemble = stored.ensemble(database, model, output)
        found[output] = ensemble.predict(unit, with_sd=not mean_only), list(ensemble.members)
    return found, beyond


def _statistics(prediction: Prediction) -> dict[str, Array]:
    if prediction.sd is None:
        return {"mean": prediction.mean}
    lower, upper = prediction.interval()
    return {"mean": prediction.mean, "sd": prediction.sd, "lower": lower, "upper": upper}


def _columns(prediction: Prediction, members: list[str], components: bool) -> dict[str, Any]:
    if not components:
        return _statistics(prediction)
    columns = zip(members, prediction.member_means.T, prediction.weights.T, strict=True)
    parts = {name: {"mean": mean, "weight": weight} for name, mean, weight in columns}
    return {**_statistics(prediction), "components": parts}


def _listed(columns: dict[str, Any], part: slice) -> dict[str, Any]:
    """The same nest of names, with a part of each array as a list."""
    return {
        name: _listed(column, part) if isinstance(column, dict) else column[part].tolist()
        for name, column in columns.items()
    }

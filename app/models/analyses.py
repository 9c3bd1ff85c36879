"""Questions about a trained model: its residuals, its sensitivities and its score on other data."""

import threading
from dataclasses import asdict

import numpy as np
from cachetools import LRUCache, cached

from limen_app.errors import InvalidError
from limen_app.models import stored
from limen_app.models.schemas import (
    HeldOutScores,
    InputIndices,
    OutputResiduals,
    Residuals,
    Sensitivity,
    Validation,
)
from limen_app.models.tables import Model
from limen_app.sample_sets import codec, points
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.spaces import naming
from limen_app.storage.database import Database
from limen_core.ensembles.scores import Scores
from limen_core.ensembles.sensitivity import sobol_indices, tied_groups


def residuals(database: Database, model_id: str, output: str | None = None) -> Residuals:
    model, outputs = stored.ready_model(database, model_id), {}
    for name in chosen(model, output):
        found = stored.residuals(database, model, name)
        outputs[name] = OutputResiduals(
            row=found.rows.tolist(),
            observed=found.observed.tolist(),
            predicted=found.predicted.tolist(),
            residual=(found.observed - found.predicted).tolist(),
            sd=found.sd.tolist(),
            outlier=found.outliers.tolist(),
        )
    return Residuals(outputs=outputs)


def sensitivity(database: Database, model_id: str, output: str | None = None) -> Sensitivity:
    model = stored.ready_model(database, model_id)
    names = chosen(model, output)
    with naming("The sensitivities cannot be found under the model's constraints"):
        outputs = {name: _indices(database, model, name) for name in names}
    tied = [[model.space.names[j] for j in group] for group in tied_groups(model.space)]
    return Sensitivity(outputs=outputs, tied=tied)


def validate(database: Database, model_id: str, sample_set_id: str) -> Validation:
    """Scores the model on a sample set's current rows. Columns and categories match by name."""
    model = stored.ready_model(database, model_id)
    space, (other, found) = model.space, sample_sets.load(database, sample_set_id)
    if set(other.space.names) != set(space.names):
        raise InvalidError(
            f"The sample set's inputs are {other.space.names}, but the model's are {space.names}."
        )

    def label(index: int) -> str:
        return f"Row {found.numbers[index]}"

    order = [other.space.names.index(name) for name in space.names]
    reordered = [[point[j] for j in order] for point in codec.to_points(found.x, other.space)]
    x = points.to_x(reordered, space, label)
    points.check_predictable(x, space, label)
    counts = space.at_last_level(x)
    unit, outside, outputs = space.to_points(x), space.excludes(x), {}
    for name, values in zip(other.output_names, found.y.T, strict=True):
        if name in model.output_names and (known := ~np.isnan(values) & counts).any():
            prediction = stored.ensemble(database, model, name).predict(unit[known])
            outputs[name] = HeldOutScores(
                **asdict(Scores.of(values[known], values[known] - prediction.mean)),
                coverage=prediction.coverage(values[known]),
                sample_count=known.sum(),
                extrapolation_count=outside[known].sum(),
            )
    if not outputs:
        raise InvalidError(f"The sample set has no result for any of {model.output_names}.")
    return Validation(sample_set_id=other.id, outputs=outputs)


def chosen(model: Model, output: str | None) -> list[str]:
    if output is not None and output not in model.output_names:
        raise InvalidError(f"The model has no output {output!r}. It has {model.output_names}.")
    return model.output_names if output is None else [output]


@cached(
    LRUCache(1024), lambda _, model, output: (model.id, output), condition=threading.Condition()
)
def _indices(database: Database, model: Model, output: str) -> dict[str, InputIndices]:
    ensemble, space = stored.ensemble(database, model, output), model.space
    first, total = sobol_indices(ensemble.mean, space, len(ensemble.samples))
    return {
        name: InputIndices(first_order=first[j], total=total[j])
        for j, name in enumerate(space.names)
    }

"""Predictions from a trained model. Many points are answered one output at a time."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, pairwise, starmap
from typing import Any, Self, cast

import numpy as np

from limen_app import documents, limits
from limen_app.errors import InvalidError, RefusalError, TooLargeError
from limen_app.models import stored
from limen_app.models.schemas import PredictionOptions, PredictionRequest
from limen_app.models.tables import Model
from limen_app.sample_sets import points
from limen_app.storage.database import Database
from limen_core.arrays import Array, Mask
from limen_core.fidelity.model import at_each_level
from limen_core.model import Model as Ensemble
from limen_core.problem.space import Space

Columns = dict[str, Any]  # arrays by name, or more such columns

_POINTS_AT_ONCE = 100_000
_RECORD_BYTES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Query:
    """Checked points, and the model that is to predict at them."""

    model: Model
    ensemble: Callable[[str], Ensemble]  # of an output
    options: PredictionOptions
    x: Array
    extrapolation: Mask

    @classmethod
    def of(
        cls,
        database: Database,
        model_id: str,
        requested: list[Any] | Array,
        options: PredictionOptions,
    ) -> Self:
        model = stored.ready_model(database, model_id)
        return cls.over(model, partial(stored.ensemble, database, model), requested, options)

    @classmethod
    def over(
        cls,
        model: Model,
        ensemble: Callable[[str], Ensemble],
        requested: points.Points | Array,
        options: PredictionOptions,
    ) -> Self:
        """For a model that may be in no database."""
        x, beyond = points.to_predict(requested, model.space, len(model.output_names))
        query = cls(model, ensemble, options, x, beyond)
        if not model.space.at_last_level(x).all():
            query._check_cheaper_levels()
        if options.components:
            query._check_size_with_components()
        return query

    def _check_size_with_components(self) -> None:
        ensembles = map(self.ensemble, self.model.output_names)
        statistics = 1 if self.options.mean_only else 4
        per_point = sum(statistics + 2 * len(ensemble.members) for ensemble in ensembles)
        if len(self.x) * per_point > limits.REPLY_VALUES:
            raise TooLargeError(
                f"A reply may hold at most {limits.REPLY_VALUES:,} values. With `components`, "
                f"that is {limits.REPLY_VALUES // per_point:,} points of this model."
            )

    def columns(self) -> Columns:
        """The whole reply at once."""
        return {"outputs": dict(self.outputs()), "extrapolation": self.extrapolation}

    def outputs(self) -> Iterator[tuple[str, Columns]]:
        """Each output's name and columns, computed as they are taken."""
        for name in self.model.output_names:
            yield name, self._by_level(at_each_level(self.ensemble(name)))

    def _by_level(self, ensembles: list[Any]) -> Columns:
        """Each point is answered by the model of its own level of fidelity."""
        x, space = self.x, self.model.space
        if space.at_last_level(x).all():
            return in_blocks(partial(self._columns, ensembles[-1]), x, space)
        columns: Columns = {}
        for level in np.unique(levels := space.levels(x)):
            rows = levels == level
            found = in_blocks(partial(self._columns, ensembles[level]), x[rows], space)
            for statistic, values in found.items():
                columns.setdefault(statistic, np.empty(len(x)))[rows] = values
        return columns

    def _check_cheaper_levels(self) -> None:
        if self.options.components:
            raise InvalidError("components: these are given only at the last level of fidelity.")
        names = next(item.categories for item in self.model.space.inputs if item.costs)
        for output in self.model.output_names:
            ensembles = at_each_level(self.ensemble(output))
            for level in np.unique(self.model.space.levels(self.x)):
                if not ensembles[level]:
                    raise InvalidError(f"{output!r} has too few runs to predict {names[level]!r}.")

    def _columns(self, ensemble: Ensemble, unit: Array) -> Columns:
        found = ensemble.predict(unit, with_sd=not self.options.mean_only)
        columns: Columns = {"mean": found.mean}
        if found.sd is not None:
            lower, upper = found.interval()
            columns |= {"sd": found.sd, "lower": lower, "upper": upper}
        if self.options.components:
            members = zip(ensemble.members, found.member_means.T, found.weights.T, strict=True)
            columns["components"] = {name: {"mean": m, "weight": w} for name, m, w in members}
        return columns


def predict_each(
    database: Database, model_id: str, requests: list[list[Any]], options: PredictionOptions
) -> list[bytes | RefusalError]:
    """Each request's JSON or its refusal, from one pass over the points of them all."""
    try:
        query = Query.of(database, model_id, list(chain(*requests)), options)
    except RefusalError as error:
        if len(requests) == 1:
            return [error]
        return [predict_each(database, model_id, [x], options)[0] for x in requests]
    columns = query.columns()
    parts = starmap(slice, pairwise(accumulate(map(len, requests), initial=0)))
    return [documents.dump(listed(columns, part)) for part in parts]


def predict(
    database: Database, model_id: str, requested: list[Any], options: PredictionOptions
) -> Iterator[bytes]:
    """The JSON of `Predictions`."""
    query = Query.of(database, model_id, requested, options)
    return documents.pieces({"outputs": query.outputs(), "extrapolation": query.extrapolation})


def predict_json(database: Database, model_id: str, content: bytes) -> Iterator[bytes]:
    body = documents.read(content, PredictionRequest)
    return predict(database, model_id, body.x, body.options)


def predict_array(
    database: Database, model_id: str, content: bytes, mean_only: bool
) -> Iterator[bytes]:
    """From a matrix of points to a record for each, both as `.npy`."""
    query = Query.of(
        database, model_id, _read_array(content), PredictionOptions(mean_only=mean_only)
    )
    statistics = ["mean"] if mean_only else ["mean", "sd", "lower", "upper"]
    fields = [(name, float, (len(query.model.output_names),)) for name in statistics]
    records = np.empty(len(query.x), [*fields, ("extrapolation", bool)])
    records["extrapolation"] = query.extrapolation
    for j, (_, columns) in enumerate(query.outputs()):
        for name, values in columns.items():
            records[name][:, j] = values
    header = np.lib.format.header_data_from_array_1_0(records)
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    yield file.getvalue()
    for part in np.array_split(records, records.nbytes // _RECORD_BYTES_AT_ONCE + 1):
        yield part.tobytes()


def _read_array(content: bytes) -> Array:
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # the header is parsed as Python, and may claim any size
        raise InvalidError(
            f"The body is not a .npy array of numbers: {str(error)[:200]}"
        ) from error


def in_blocks(compute: Callable[[Array], Columns], x: Array, space: Space) -> Columns:
    """Columns for every row of x, from a function of points whose own arrays may be far larger."""
    starts = range(0, len(x) or 1, _POINTS_AT_ONCE)
    found = [compute(space.to_points(x[start : start + _POINTS_AT_ONCE])) for start in starts]
    return cast(Columns, _joined(found))


def _joined(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    if isinstance(blocks[0], dict):
        return {name: _joined([block[name] for block in blocks]) for name in blocks[0]}
    return np.concatenate(blocks)


def listed(columns: Columns, part: slice = slice(None)) -> dict[str, Any]:
    """The same nest of names, with a part of each array as a list."""
    return {
        name: listed(column, part) if isinstance(column, dict) else column[part].tolist()
        for name, column in columns.items()
    }

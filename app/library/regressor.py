"""Limen's models as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import ValidationError
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from limen.wording import first_free
from limen_app import documents
from limen_app.errors import RefusalError
from limen_app.library.models import SavedModel
from limen_app.models import portable, service, training
from limen_app.models.schemas import NewModel, PredictionOptions
from limen_app.sample_sets.batch import Batch
from limen_app.sample_sets.rows import Rows, apart_from_placeholders
from limen_app.sample_sets.schemas import NewSampleSet
from limen_app.sample_sets.tables import SampleSet
from limen_core.arrays import Array
from limen_core.problem.samples import FEWEST_SAMPLES
from limen_core.progress import ignore


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The model that the service would train on the same table.

    `X` is (n, inputs), as an array or a data frame, whose text and categorical columns become
    categories. `y` is (n,) or (n, outputs). `method` and `components` are as in POST /v1/models.
    `inputs` gives fields by column, such as {"load": {"scale": "log"}}. Bounds are the data's.
    `outputs` gives fields that every output has, such as {"positive": True}.

    Once fitted, `model_` has the scores, intervals and flags of extrapolation, and can be saved.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        components: Sequence[str] | None = None,
        inputs: Mapping[str, Mapping[str, Any]] | None = None,
        outputs: Mapping[str, Any] | None = None,
    ) -> None:
        self.method, self.components = method, components
        self.inputs, self.outputs = inputs, outputs

    def fit(self, X: Any, y: Any, noise_sd: Any = None) -> Self:  # noqa: N803
        """`noise_sd` is each result's, where it is known. By default the noise is estimated."""
        outputs = getattr(y, "columns", [getattr(y, "name", None)])
        self.categories_ = _categories(X)
        x, y = check_X_y(
            self._encoded(X),
            y,
            dtype=float,
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=FEWEST_SAMPLES,
            estimator=self,
        )
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_, self._is_flat = x.shape[1], y.ndim == 1
        results = check_array(y.reshape(len(y), -1), dtype=float, input_name="y")
        noise = np.asarray(np.nan if noise_sd is None else noise_sd, dtype=float)
        noise = np.broadcast_to(
            noise[:, None] if noise.shape == (len(y),) else noise, results.shape
        )
        try:
            self.model_ = self._train(self._declare(x, list(outputs), results), x, results, noise)
        except ValidationError as error:
            raise ValueError(documents.describe(error.errors())) from None
        except RefusalError as error:
            raise ValueError(str(error)) from None
        return self

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:  # noqa: N803
        """With `return_std`, also the standard deviation of a new result, noise included."""
        check_is_fitted(self, "model_")
        if self.categories_:
            validate_data(self, X, skip_check_array=True, reset=False)
            x = check_array(self._encoded(X), dtype=float, estimator=self)
        else:
            x = validate_data(self, X, dtype=float, reset=False)
        try:
            found = self.model_.columns(x, PredictionOptions(mean_only=not return_std))["outputs"]
        except RefusalError as error:
            raise ValueError(str(error)) from None

        def gathered(statistic: str) -> Array:
            table = np.column_stack([columns[statistic] for columns in found.values()])
            return table[:, 0] if self._is_flat else table

        return (gathered("mean"), gathered("sd")) if return_std else gathered("mean")

    def _encoded(self, table: Any) -> Any:
        """With each category's index in its place."""
        if not self.categories_:
            return table
        cells = np.array(table, dtype=object)
        for j, categories in self.categories_.items():
            indices = {category: index for index, category in enumerate(categories)}
            for row, cell in enumerate(cells[:, j]):
                if cell not in indices:
                    name = getattr(table, "columns", range(j + 1))[j]
                    raise ValueError(
                        f"Row {row + 1}, column {name!r}: {cell!r} is not one of {categories}."
                    )
                cells[row, j] = indices[cell]
        return cells

    def _declare(self, x: Array, outputs: list[Any], y: Array) -> SampleSet:
        names = list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(x.shape[1])]))
        if unknown := set(self.inputs or ()) - set(names):
            raise ValueError(f"inputs: there is no column {min(unknown)!r} among {names}.")
        inputs = []
        for j, name in enumerate(names):
            given = dict((self.inputs or {}).get(name, {}))
            found = {} if "distribution" in given else _span(x[:, j], self.categories_.get(j, []))
            inputs.append({"name": name.strip(), **found, **given})
        if len(outputs) != y.shape[1] or not all(isinstance(name, str) for name in outputs):
            outputs = [f"y{k}" for k in range(y.shape[1])] if y.shape[1] > 1 else ["y"]
        fields = self.outputs or {}
        named = [{**fields, "name": first_free(name.strip(), names)} for name in outputs]
        declared = NewSampleSet.model_validate({"inputs": inputs, "outputs": named})
        return SampleSet(**declared.model_dump(), row_count=len(x))

    def _train(self, sample_set: SampleSet, x: Array, y: Array, noise_sd: Array) -> SavedModel:
        components = None if self.components is None else list(self.components)
        request = {"sample_set_id": "", "method": self.method, "components": components}
        Batch(x, y, noise_sd).check(sample_set)
        seen = apart_from_placeholders(Rows(np.arange(1, len(x) + 1), x, y, noise_sd), sample_set)
        model = service.draft(sample_set, seen, [], NewModel.model_validate(request))
        fitted = training.fitter(model, sample_set, seen, model.output_names)(ignore)
        model.reports = {output: report.model_dump() for output, (report, _) in fitted.items()}
        return SavedModel(portable.write(model, {name: fit[1] for name, fit in fitted.items()}))


def _categories(table: Any) -> dict[int, list[Any]]:
    """By the places of a data frame's columns that hold no quantities."""
    found = {}
    for j, name in enumerate(getattr(table, "columns", [])):
        column = table[name]
        # A categorical column may know more categories than one fold of it holds.
        if (declared := getattr(getattr(column, "dtype", None), "categories", None)) is not None:
            found[j] = list(declared)
        elif np.asarray(column).dtype.kind in "OU" and (
            texts := {cell for cell in np.asarray(column).ravel() if isinstance(cell, str)}
        ):
            found[j] = sorted(map(str, texts))
    return found


def _span(values: Array, categories: list[Any]) -> dict[str, Any]:
    if len(categories) > 1:
        return {"categories": [str(category).strip() for category in categories]}
    lower, upper = float(values.min()), float(values.max())
    # A column that never varies needs a range too. Away from its value, the sd grows.
    room = (abs(lower) or 1.0) / 2 if np.isclose(lower, upper, rtol=1e-12, atol=0) else 0.0
    return {"lower": lower - room, "upper": upper + room}

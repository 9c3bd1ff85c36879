"""A trained model from a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from limen import notebook
from limen.errors import LimenError, RefusedError
from limen.handle import Points, to_rows
from limen.resources import Predictions
from limen.transport import to_json
from limen_app.errors import RefusalError
from limen_app.library.threads import one_thread
from limen_app.models.portable import Portable
from limen_app.models.predictions import Query, listed
from limen_app.models.schemas import PredictionOptions
from limen_app.sample_sets.points import Points as Rows
from limen_core.arrays import Array


class SavedModel:
    """A model that predicts with no service. `info` has its inputs, and each output's scores."""

    def __init__(self, content: bytes) -> None:
        with _as_refusal():
            self._content, self._portable = content, Portable.read(content)
        self.info = self._portable.manifest.model_dump(mode="json")

    def __repr__(self) -> str:
        return f"<SavedModel of {', '.join(self.info['outputs'])}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle then holds the stored format, which later versions of Limen read too."""
        return type(self), (self._content,)

    def _repr_html_(self) -> str:
        return notebook.model_card(self.info)

    def predict(
        self, x: Points, *, mean_only: bool = False, components: bool = False
    ) -> Predictions:
        """A prediction for each output, by name, as the client gives it."""
        options = PredictionOptions(mean_only=mean_only, components=components)
        with _as_refusal():
            return Predictions.of(listed(self.columns(self._rows(x), options)))

    def save(self, file: str | PathLike[str]) -> None:
        Path(file).write_bytes(self._content)

    def columns(self, x: Rows | Array, options: PredictionOptions) -> dict[str, Any]:
        """The reply's columns, as arrays. In an array of points, a category is its index."""
        with one_thread():
            model, ensembles = self._portable.model, self._portable.ensembles
            return Query.over(model, ensembles.__getitem__, x, options).columns()

    def _rows(self, x: Points) -> Rows | Array:
        plain = not any(item["categories"] for item in self.info["inputs"])
        if plain and isinstance(x, np.ndarray) and x.ndim == 2 and x.dtype.kind in "fiu":
            return x
        # As the service would see them, whatever mix of tuples and NumPy's scalars they are.
        if not isinstance(rows := from_json(to_json(to_rows(x))), list):
            raise RefusedError(422, "x: give a list of points, even for one point.")
        return rows


def load_model(file: str | PathLike[str]) -> SavedModel:
    """The model that `limen export model`, or a model's `save`, wrote."""
    try:
        return SavedModel(Path(file).expanduser().read_bytes())
    except RefusedError as error:
        raise LimenError(f"{file}: {error}") from None


@contextmanager
def _as_refusal() -> Iterator[None]:
    """Raises what the client would, had the service refused."""
    try:
        yield
    except RefusalError as error:
        raise RefusedError(error.status, str(error)) from None

"""Sample sets and models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from limen import notebook
from limen.errors import LimenError
from limen.handle import Deletable, Points, to_rows
from limen.study import Study
from limen.transport import Json, to_json

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Prediction:
    """One output at each point. `lower` and `upper` bound a 95% interval."""

    mean: list[float]
    extrapolation: list[bool]
    sd: list[float] | None = None
    lower: list[float] | None = None
    upper: list[float] | None = None
    components: dict[str, dict[str, list[float]]] | None = None


class Predictions(dict[str, Prediction]):
    """One for each output, by name."""

    @classmethod
    def of(cls, reply: Json) -> Self:
        flags, outputs = reply["extrapolation"], reply["outputs"]
        return cls({name: Prediction(**outputs[name], extrapolation=flags) for name in outputs})

    def to_frame(self) -> DataFrame:
        """A row for each point, with columns such as `stress_mean`, and `extrapolation`."""
        outputs = {name: vars(found) | {"extrapolation": None} for name, found in self.items()}
        flags = next(iter(self.values())).extrapolation
        return notebook.Columns(outputs=outputs, extrapolation=flags).to_frame()


class Model(Deletable):
    collection = "models"

    def _repr_html_(self) -> str:
        return notebook.model_card(self.refresh().info)

    def predict(
        self, x: Points, *, mean_only: bool = False, components: bool = False
    ) -> Predictions:
        """A prediction for each output, by name."""
        body = {"x": to_rows(x), "mean_only": mean_only, "components": components}
        return Predictions.of(self.transport.call("POST", f"{self.path}/predictions", body))

    def save(self, file: str | PathLike[str]) -> None:
        """Writes one file, with which `limen.load_model` predicts and needs no service."""
        Path(file).write_bytes(self.download("model.limen"))

    def plot(self, name: str = "fit", **view: Any) -> notebook.Plot:
        """The "fit", "members", "response", "weights", "sensitivity", "histogram" or "shapley".

        `view` is as for a study's plot. The last two take the arguments of `distribution`.
        """
        if name in ("histogram", "shapley"):
            return self._plot(f"distribution/{name}", distribution_query(**view))
        return self._plot(f"plots/{name}", view)

    def residuals(self) -> Json:
        """For each output, its rows' leave-one-out residuals and which look like outliers."""
        return dict(self.transport.call("GET", f"{self.path}/residuals")["outputs"])

    def sensitivity(self) -> Json:
        """For each output and input, the `first_order` and `total` Sobol indices."""
        return dict(self.transport.call("GET", f"{self.path}/sensitivity")["outputs"])

    def distribution(
        self,
        output: str | None = None,
        *,
        distributions: Json | None = None,
        correlation: Points | None = None,
        quantiles: Sequence[float] | None = None,
    ) -> Json:
        """An output's `mean`, `sd`, `quantiles`, `histogram` and `shapley` effects.

        `distributions` and `correlation` are as a study's. By default, inputs have the set's laws.
        """
        query = distribution_query(output, distributions, correlation, quantiles)
        return self.read("distribution", query)

    def report(self, file: str | PathLike[str], output: str | None = None) -> None:
        """Writes one HTML file for a reviewer, with `output` or the worst six in full."""
        Path(file).write_bytes(self.download("report.html", {"output": output}))

    def score(self, samples: SampleSet) -> Json:
        """For each output, the errors and the intervals' coverage on `samples`."""
        reply = self.transport.call("GET", f"{self.path}/scores", sample_set_id=samples.id)
        return dict(reply["outputs"])


class SampleSet(Deletable):
    collection = "sample-sets"

    def _repr_html_(self) -> str:
        return notebook.sample_set_card(self.refresh().info)

    def upload(self, x: Points, y: Points, noise_sd: Points | None = None) -> Json:
        """Adds every row or none. NaN or None in `y` is a missing result."""
        given = {"x": x, "y": y, "noise_sd": noise_sd}
        body = {name: to_rows(points) for name, points in given.items() if points is not None}
        return self.transport.call("POST", f"{self.path}/samples", body)

    def upload_file(self, file: str | PathLike[str], **options: Any) -> Json:
        """A text table, a workbook or JSON. `options` are its route's, such as `repeats`."""
        content = Path(file).read_bytes()
        return self.transport.call("POST", f"{self.path}/samples", content, **options)

    def change(self, **fields: Any) -> SampleSet:
        """`fields` are those of PATCH /v1/sample-sets/{id}, such as `inputs` with new bounds."""
        self.info = self.transport.call("PATCH", self.path, fields)
        return self

    def samples(self, **view: Any) -> list[Json]:
        """`view` may have `sort`, `descending`, `where` and `excluded`."""
        return list(self.transport.items(f"{self.path}/samples", **view))

    def to_frame(self) -> DataFrame:
        """The rows that are not excluded, by their numbers."""
        names = [column["name"] for column in self.refresh().info["inputs"] + self.info["outputs"]]
        return notebook.runs_frame(self.samples(excluded=False), "row", names, [])

    def plot(self, **view: Any) -> notebook.Plot:
        """An `output` against each input."""
        return self._plot("plots/scatter", view)

    def exclude(self, row: int, reason: str | None = None) -> None:
        body = {"excluded": True, "reason": reason}
        self.transport.call("PATCH", f"{self.path}/samples/{row:d}", body)

    def crashes(self) -> list[Json]:
        """The failed runs of all the set's studies."""
        return list(self.transport.items(f"{self.path}/crashes"))

    def forget_crash(self, crash_id: str) -> None:
        self.transport.call("DELETE", f"{self.path}/crashes/{quote(crash_id, safe='')}")

    def restore(self, row: int) -> None:
        self.transport.call("PATCH", f"{self.path}/samples/{row:d}", {"excluded": False})

    def train(
        self,
        method: str = "auto",
        *,
        progress: Callable[[float, str], None] | None = None,
        **options: Any,
    ) -> Model:
        """Waits until the model is ready. `options` are those of POST /v1/models.

        `progress` is called now and then with the share done and the status.
        """
        body = {"sample_set_id": self.id, "method": method, **options}
        wait = 0.3 if progress else 20
        info = self.transport.call("POST", "/v1/models", body, wait=wait)
        while info["status"] in ("queued", "running"):
            if progress:
                progress(info["progress"], info["status"])
            info = self.transport.call("GET", f"/v1/models/{info['id']}", wait=wait)
        if info["status"] != "ready":
            raise LimenError(
                f"Training {info['id']} ended as {info['status']}. {info['error'] or ''}"
            )
        return Model(self.transport, info)

    def create_study(self, threshold: float | list[float] | None = None, **options: Any) -> Study:
        """`options` are those of POST /v1/studies."""
        body = {"sample_set_id": self.id, "threshold": threshold, **options}
        return Study(self.transport, self.transport.call("POST", "/v1/studies", body))


def distribution_query(
    output: str | None = None,
    distributions: Json | None = None,
    correlation: Any = None,
    quantiles: Sequence[float] | None = None,
) -> Json:
    as_json = {"distributions": distributions, "correlation": correlation}
    query = {name: to_json(value) for name, value in as_json.items() if value is not None}
    return query | {"output": output, "quantile": None if quantiles is None else list(quantiles)}

"""Studies and their trials."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from limen import notebook
from limen.errors import RefusedError
from limen.handle import Deletable, Handle, Point, Points, settings, to_rows
from limen.runner.loop import Loop, Options, Tally
from limen.runner.simulators import from_function
from limen.transport import Json

if TYPE_CHECKING:
    from pandas import DataFrame

    from limen.resources import SampleSet

# The label and lease of a run that a person does, and that sends no heartbeat.
BY_HAND, BY_HAND_SECONDS = "by hand", 90 * 24 * 3600


class Trial(Handle):
    collection = "trials"

    @property
    def x(self) -> dict[str, Any]:
        return dict(self.info["x"])

    def records(self) -> dict[str, list[float]]:
        """For each input that has scenarios, the values of the record that `x` names."""
        return self.transport.call("GET", f"{self.path}/records")

    @property
    def attempt(self) -> int | None:
        """Known if the trial came from an ask."""
        return self.info.get("attempt")

    def tell(
        self, y: Point | None, metadata: Mapping[str, Any] | None = None, *, x: Point | None = None
    ) -> Self:
        """`x` is the whole point that was run, if it is not quite the one that was asked for."""
        return self._post("tell", y=y, metadata=metadata, x=x)

    def fail(
        self, reason: str, metadata: Mapping[str, Any] | None = None, *, x: Point | None = None
    ) -> Self:
        return self._post("tell", failed=True, reason=reason, metadata=metadata, x=x)

    def heartbeat(self) -> Self:
        return self._post("heartbeat")

    def release(self) -> Self:
        """Hands the trial back, for another simulator to run."""
        return self._post("release")

    def _post(self, action: str, **body: Any) -> Self:
        body["attempt"] = self.attempt
        self.info |= self.transport.call("POST", f"{self.path}/{action}", body)
        return self


@dataclass(frozen=True)
class Answer:
    """The reply to an ask. With no trials, wait `retry_after` seconds unless `done`."""

    trials: list[Trial]
    done: bool
    paused: bool
    running_trials: int
    reason: str | None
    retry_after: float | None

    @classmethod
    def of(cls, study: Study, reply: Json) -> Self:
        fields = {name: reply[name] for name in cls.__dataclass_fields__}
        fields["trials"] = [Trial(study.transport, info) for info in reply["trials"]]
        return cls(**fields)


class Study(Deletable):
    collection = "studies"

    def _repr_html_(self) -> str:
        try:
            estimate = self.estimate()
        except RefusedError as refusal:
            return notebook.study_card(self.refresh().info, str(refusal))
        return notebook.study_card(self.refresh().info, estimate)

    def sample_set(self) -> SampleSet:
        """The set that holds its rows, to add more or to train a model on them."""
        from limen.resources import SampleSet  # which makes studies

        return SampleSet.fetch(self.transport, self.info["sample_set_id"])

    def ask(self, count: int = 1, **options: Any) -> Answer:
        """`options` are `worker`, `key` and `lease_seconds`."""
        reply = self.transport.finish("POST", f"{self.path}/ask", {"count": count, **options})
        return Answer.of(self, reply)

    def run(self, function: Callable[..., Any], parallel: int = 1, **options: Any) -> Tally:
        """Calls `function(**x)` on `parallel` threads until the study is done.

        It returns the outputs, by name or in order. If it raises, the run has failed.
        An input that has scenarios is given as its record's values.
        `options` are the other fields of `limen.runner.limits.Options`.
        """
        chosen = Options(parallel, **{**self.transport.run_options, **options})
        return Loop(self.transport, self.info, from_function(function), chosen).run()

    def estimate(self) -> Json:
        return self.transport.finish("GET", f"{self.path}/estimate")

    def history(self) -> list[Json]:
        """The estimate after each step."""
        self.transport.finish("GET", f"{self.path}/history")
        return list(self.transport.items(f"{self.path}/history"))

    def predict(self, x: Points) -> notebook.Columns:
        """`inside`, `probability`, `mean` and `sd` at each point.

        A robust study takes designs, and also gives each one's `event_probability`.
        """
        while True:
            reply = self.transport.finish("POST", f"{self.path}/predictions", {"x": to_rows(x)})
            # After a 202, polling ends at the estimate, and the points must be sent again.
            if "inside" in reply:
                return notebook.Columns(reply)

    def explain(self, side: str | None = None) -> Json:
        """The failure's `regions`, `conditions`, inputs' `importance`, and the effect of `laws`.

        Failure is the `side` of the set, "inside" or "outside". By default it is the rarer.
        """
        return self.read("explanation", {"side": side})

    def window(
        self,
        nominal: Mapping[str, Any] | None = None,
        side: str = "inside",
        by_probability: bool = False,
    ) -> Json:
        """The widest `ranges` that are wholly on that side of the set, and hold `nominal`.

        `by_probability` measures each range by its input's law, and not by its length.
        """
        query = {"at": settings(nominal), "side": side, "by_probability": by_probability}
        return self.read("window", query)

    def plot(self, name: str = "map", **view: Any) -> notebook.Plot:
        """The "map", "overview", "history" or "window", or one of an explanation's plots.

        `view` has the route's parameters, such as `x`, `y`, and `at` as values by name.
        """
        folder = {"map": "plots/", "overview": "plots/", "history": "plots/", "window": ""}
        return self._plot(folder.get(name, "explanation/") + name, view)

    def to_frame(self) -> DataFrame:
        """A row for each trial."""
        trials = [trial.info for trial in self.trials()]
        names = self.refresh().info["input_names"] + self.info["output_names"]
        return notebook.runs_frame(trials, "number", names, ["status", "excluded", "reason"])

    def save(self, file: str | PathLike[str]) -> None:
        """Writes a study of this process, with its rows, for `limen.load_study`."""
        self.transport.save(file)

    def report(self, file: str | PathLike[str]) -> None:
        """Writes one HTML file for a reviewer."""
        Path(file).write_bytes(self.download("report.html"))

    def trials(self, status: str | list[str] | None = None, **view: Any) -> list[Trial]:
        """`view` is as for a set's `samples`."""
        found = self.transport.items(f"{self.path}/trials", status=status or [], **view)
        return [Trial(self.transport, info) for info in found]

    def pause(self) -> Self:
        return self._change("POST", "/pause", {})

    def resume(self, retry_failed: bool | None = None) -> Self:
        """Offers the latest run of failures again. `retry_failed` says all failures, or none."""
        return self._change("POST", "/resume", {"retry_failed": retry_failed})

    def change(self, **fields: Any) -> Self:
        """`fields` are those of PATCH /v1/studies/{id}, such as `threshold`. The runs are kept."""
        return self._change("PATCH", "", fields)

    def set_budget(self, budget: int) -> Self:
        return self._change("PATCH", "", {"budget": budget})

    def _change(self, method: str, action: str, body: Json) -> Self:
        self.info = self.transport.call(method, self.path + action, body)
        return self

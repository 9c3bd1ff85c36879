"""What a study's maps are drawn from, over just the inputs that its answer depends on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice
from limen_app.sample_sets import codec, points
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.rows import Rows
from limen_app.sample_sets.spaces import build
from limen_app.storage.database import Database
from limen_app.studies import analyses, trials
from limen_app.studies import service as studies
from limen_app.studies.estimate_schemas import EstimateReply, StudyPredictions
from limen_app.studies.schemas import StudyReply
from limen_app.studies.trial_schemas import TrialReply
from limen_core.arrays import Array, Mask
from limen_core.problem.space import Space
from limen_core.slices import Survey, middle

_MARKS = {"running": "Running", "failed": "Failed", "abandoned": "Failed"}
_CERTAIN = 2.6  # a little past a map's last level of certainty


@dataclass(frozen=True)
class Landscape:
    """`space` is that of the study's predictions, and `predict` takes a list of its points."""

    study: StudyReply
    space: Space
    rows: Rows
    trials: list[TrialReply]
    estimate: EstimateReply | None
    predict: Callable[[list[Any]], StudyPredictions]

    @classmethod
    def load(cls, database: Database, study_id: str) -> Self:
        study = studies.read(database, study_id)
        return cls(
            study,
            studies.space_of(database, study.id),
            sample_sets.load(database, study.sample_set_id)[1],
            trials.every(database, study.id, "running", "failed", "abandoned"),
            analyses.latest(database, study.id),
            partial(analyses.predict, database, study.id),
        )

    @property
    def robust(self) -> bool:
        return self.study.robust is not None

    def at(self, x: Array) -> StudyPredictions:
        return self.predict(codec.to_points(x, self.space))

    def steps(self, planes: int = 1) -> int:
        """Along each side of that many grids. A point's sd costs the square of the row count."""
        rows = len(self.rows.x)
        side = (41 if rows < 100 else 29) if self.robust else (141 if rows < 500 else 61)
        return max(15, round(side / planes**0.5))

    @cached_property
    def results(self) -> Array:
        """Of the finished runs."""
        return self._column[~np.isnan(self._column)]

    @cached_property
    def runs(self) -> dict[str, Array]:
        """The points, by their mark."""
        columns = [self.study.input_names.index(name) for name in self.space.names]
        x = self.rows.x[:, columns]
        runs = {"Cheaper level": x[~self._counts], "Finished": x[~np.isnan(self._column)]}
        for mark in ("Failed", "Running"):
            runs[mark] = self._to_x([t.x for t in self.trials if _MARKS.get(t.status) == mark])
        if self.estimate and self.estimate.best:
            runs["Best"] = self._to_x([self.estimate.best.x])
        return runs

    def slice(self, view: View) -> Slice:
        """The one asked for, or else the one that shows the most."""
        if view.x or view.y or view.at or len(self.space.inputs) <= 2:
            return Slice.of(self.space, view)
        if self.study.goal == "threshold":
            return Slice.tidy(self.space, *self._survey.best_plane(self.runs["Finished"]))
        return self.overview()[0]

    def overview(self) -> tuple[Slice, list[int]]:
        """A slice through the boundary or the best point, and the inputs that matter there."""
        if self.study.goal == "threshold":
            held = self._survey.boundary_point(self.runs["Finished"])
        else:
            held = self.runs.get("Best", [middle(self.space)])[0]
        ranked = self._survey.influential(held)
        return Slice.tidy(self.space, ranked[:2], held), ranked

    def scores(self, found: StudyPredictions) -> Array:
        """Φ⁻¹(p), whose contours stay smooth where p jumps from 0 to 1 between two grid points."""
        distances = [np.abs(gap) / np.maximum(sd, 1e-100) for gap, sd in self._gaps(found)]
        # Past this, p says little of how far the boundary is, so the distance takes over.
        far = np.clip(np.min(distances, axis=0), _CERTAIN, 1e12)
        scores = ndtri(np.asarray(found.probability))
        return np.where(np.abs(scores) < _CERTAIN, scores, np.sign(scores) * far)

    def _gaps(self, found: StudyPredictions) -> Iterator[tuple[Array, Array]]:
        """How far each point is from each limit that bounds the set, and the sd of that."""
        robust, chance = self.study.robust, found.event_probability
        limit = robust and (robust.probability_at_most or robust.probability_at_least)
        if chance and limit:
            # A reliability index's own sd is too ragged from one design to the next.
            yield ndtri(chance.mean) - ndtri(limit), np.array(1e-3)
            return
        for condition in self.study.conditions:
            belief = found.outputs[str(condition.output)]
            for threshold in np.ravel(condition.threshold):
                yield np.subtract(belief.mean, threshold), np.array(belief.sd)

    @property
    def _survey(self) -> Survey:
        def inside(x: Array) -> Mask:
            return np.asarray(self.at(x).inside)

        def responses(x: Array) -> Array:
            return np.column_stack([belief.mean for belief in self.at(x).outputs.values()])

        return Survey(self.space, inside, responses)

    @property
    def _column(self) -> Array:
        """Answers are about the last level of fidelity, so the others' results are left out."""
        y = self.rows.y[:, self.study.output_names.index(self.study.output)]
        return np.where(self._counts, y, np.nan)

    @cached_property
    def _counts(self) -> Mask:
        return build(self.study.model_dump()["inputs"], []).at_last_level(self.rows.x)

    def _to_x(self, named: list[dict[str, Any]]) -> Array:
        return points.to_x([[x[name] for name in self.space.names] for x in named], self.space, str)

"""The goal of finding an output's lowest or highest value, where any conditions hold."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.climb import climb
from limen_core.constants import RESOLUTION
from limen_core.criteria.constrained import ConstrainedImprovement
from limen_core.criteria.criterion import Criterion, Target
from limen_core.criteria.improvement import EI
from limen_core.goals.event import Event
from limen_core.goals.goal import Estimate, Goal
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.partition import EVERYTHING, Partition
from limen_core.progress import Progress

_LEADERS = 4  # the best runs, beside which the search looks closely


@dataclass(frozen=True)
class _Ranking:
    """The runs that have a result, the feasible first, and then the nearest to being so."""

    rows: list[int]  # of the history
    feasible: int  # how many of them are
    means: Array  # of the objective, at every row of the history
    chances: Array  # that the conditions hold, likewise


@dataclass(frozen=True)
class Optimum(Goal):
    """The best run that meets the conditions. Where results are noisy, the posterior judges them.

    The estimate's `best` has the run's `index` in the history, its result `y`, the model's `mean`,
    and the `probability` that it is feasible. If no run is, `nearest` has these in its place.
    Source: Jones, Schonlau and Welch (1998).
    """

    default_criterion = EI
    gives_intervals = False

    output: int
    sign: int = 1  # 1 to minimise, −1 to maximise
    event: Event | None = None  # what must hold at the optimum
    confidence: float = 0.95  # with which a noisy run must be feasible

    @property
    def outputs(self) -> list[int]:
        """The objective is first."""
        return list(dict.fromkeys([self.output, *self._conditions]))

    @property
    def partitions(self) -> list[Partition]:
        return [self._conditions.get(output, EVERYTHING) for output in self.outputs]

    @property
    def placeholder_ends(self) -> tuple[int, ...]:
        return (-1, 1) if self.event else (self.sign,)

    def next_runs(
        self,
        posterior: Posterior,
        history: History,
        domain: Domain,
        criterion: Criterion,
        count: int,
        rng: Generator,
        progress: Progress,
    ) -> Array:
        to_points = domain.measure.space.to_points
        ranking, kriging = self._rank(posterior, history, domain), posterior.outputs[0].leader
        leaders, level = history.x[ranking.rows[:_LEADERS]], self.sign * np.inf
        if ranking.feasible:
            level = kriging.mean(to_points(leaders[:1]))[0]
        improvement = ConstrainedImprovement(
            criterion,
            Target(kriging, float(level), self.sign),
            [output.excursions[0][1] for output in self._constrained(posterior).values()],
            self.event is None or self.event.needs_all,
            posterior.crashes,
            to_points(history.pending),
        )
        runs = np.empty((count, history.x.shape[1]))
        for made in range(count):
            progress(made / count)
            runs[made] = climb(lambda x: improvement.log_value(to_points(x)), domain, leaders, rng)  # noqa: B023
            pending = np.vstack([improvement.pending, to_points(runs[made : made + 1])])
            improvement = replace(improvement, pending=pending)
        return runs

    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        ranking = self._rank(posterior, history, Domain(measure))
        index = ranking.rows[0]
        run = {
            "index": index if history.places is None else int(history.places[index]),
            "y": float(history.y[index, self.output]),
            "mean": float(ranking.means[index]),
            "probability": float(ranking.chances[index]) if self.event else None,
        }
        return {"feasible_count": ranking.feasible, "best" if ranking.feasible else "nearest": run}

    def classify(
        self, posterior: Posterior, estimate: Estimate, points: Array
    ) -> dict[str, Array | Mask]:
        crashes = posterior.crashes
        crashing = np.exp(crashes.coverage(points).log) if crashes else np.zeros(len(points))
        columns: dict[str, Array | Mask] = {"crash_probability": crashing}
        if self.event:
            outputs = self._constrained(posterior).values()
            chances = self.event.combine([np.exp(out.coverage(points).log) for out in outputs])
            columns |= {"inside": chances >= 0.5, "probability": chances.clip(max=1)}
        return columns

    def _rank(self, posterior: Posterior, history: History, domain: Domain) -> _Ranking:
        points, objective = domain.measure.space.to_points(history.x), posterior.outputs[0]
        y, means = history.y[:, self.output], objective.predict(points)[0]
        chances: Array
        chances, shortfalls, feasible = np.ones(len(y)), np.zeros(len(y)), ~np.isnan(y)
        if self.event:
            outputs = self._constrained(posterior).items()
            each = [_passing(output, history.y[:, j], points) for j, output in outputs]
            chances, seen = (self.event.combine([run[k] for run in each]) for k in (0, 1))
            shortfalls = (np.sum if self.event.needs_all else np.min)([r[2] for r in each], axis=0)
            sure = feasible & (chances >= self.confidence)
            # Noise that is only inferred may be roughness, which must not hide every feasible run.
            feasible = sure if sure.any() else feasible & (seen >= self.confidence)
        merit = self.sign * (means if _scatters(objective) else y)
        order = np.lexsort([merit, np.where(feasible, -1, shortfalls)])
        rows = order[~np.isnan(y[order])].tolist()
        return _Ranking(rows, int(feasible.sum()), means, chances.clip(max=1))

    @property
    def _conditions(self) -> dict[int, Partition]:
        event = self.event
        return dict(zip(event.outputs, event.partitions, strict=True)) if event else {}

    def _constrained(self, posterior: Posterior) -> dict[int, OutputPosterior]:
        watched = zip(self.outputs, posterior.outputs, strict=True)
        return {j: output for j, output in watched if j in self._conditions}


def _scatters(output: OutputPosterior) -> bool:
    """Whether a result may differ from the function by an amount that matters."""
    kriging = output.leader
    return (
        kriging.samples.noisy or kriging.noise_variance > (RESOLUTION * kriging.samples.span) ** 2
    )


def _passing(output: OutputPosterior, y: Array, points: Array) -> tuple[Array, Array, Array]:
    """Each run's chance of passing; the same if inferred noise is ignored; and its shortfall.

    An exact result speaks for itself. The model speaks for a noisy or a missing one.
    """
    modelled, (means, _) = np.exp(output.coverage(points).log), output.predict(points)
    unknown = np.isnan(y) | output.leader.samples.noisy
    seen, values = (
        np.where(unknown, modelled, output.partition.holds(y)),
        np.where(unknown, means, y),
    )
    gaps = np.abs(values - output.partition.thresholds[:, None]).min(axis=0)
    shortfalls = gaps / (np.ptp(values) or 1.0) * ~output.partition.holds(values)
    return np.minimum(seen, modelled) if _scatters(output) else seen, seen, shortfalls

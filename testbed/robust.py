"""Problems of design under uncertainty, each with its truth from outside Limen's models."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from limen_app.sample_sets.columns import InputColumn
from limen_core.goals.event import Condition, Event
from limen_core.goals.robust.average import Means
from limen_core.goals.robust.chance import Chance
from limen_core.goals.robust.design_set import DesignSet
from limen_core.problem.domain import Domain
from limen_core.problem.measure import Measure
from limen_core.problem.space import Space
from limen_core.problem.uncertainty import Uncertainty
from testbed.generated import Problem


def bounded(lower, upper):
    return {"lower": lower, "upper": upper}


def law(kind, **parameters):
    return {"distribution": {"kind": kind, **parameters}}


def uncertainty_of(inputs, tolerances=()):
    """`inputs` are declared as over HTTP, less their names."""
    columns = (InputColumn(name=f"x{j}", **fields) for j, fields in enumerate(inputs))
    return Uncertainty(Measure(Space(tuple(c.to_core() for c in columns))), tuple(tolerances))


def default_sizes(uncertainty):
    """The initial size and the budget that the service gives. A tolerance counts as an input."""
    dimension = uncertainty.measure.dimension
    size = max(10, 5 * dimension)
    return size, size + 10 * (dimension + len(uncertainty.tolerances))


def sobol_normal(power, dimension, seed=0):
    return ndtri(qmc.Sobol(dimension, rng=seed).random_base2(power) + 2.0**-31)


@dataclass(frozen=True)
class SetProblem:
    """The designs at which P(f ≤ threshold) ≤ `limit` or, with none, the mean of f is ≤ it."""

    function: Callable  # of x (m, inputs)
    inputs: list[dict]
    threshold: float
    limit: float | None
    outcomes_power: int = 13  # brute force takes 2 to this many outcomes

    @cached_property
    def uncertainty(self):
        return uncertainty_of(self.inputs)

    @property
    def domain(self):
        return Domain(self.uncertainty.measure)

    def goal(self, crash_side="unknown"):
        shared = Event([Condition(0, -np.inf, self.threshold)]), self.uncertainty, crash_side
        return DesignSet(
            self.uncertainty, Chance(*shared, self.limit) if self.limit else Means(*shared)
        )

    def designs(self, power, seed=0):
        measure = self.uncertainty.designs.measure
        return measure.from_normal(sobol_normal(power, measure.dimension, seed))

    def values(self, designs):
        """f at every outcome (N,), for one design after another."""
        z, _ = self.outcomes
        x = self.uncertainty.runs(designs[:1], z)[0]
        for design in designs:
            x[:, self.uncertainty.chosen] = design
            yield self.function(x)

    def statistics(self, designs):
        """The event's probability and the mean of f, (2, m)."""
        _, weights = self.outcomes
        return np.array(
            [[weights @ (f <= self.threshold), weights @ f] for f in self.values(designs)]
        ).T

    def critical_thresholds(self, designs):
        """The threshold at which each design would be on the set's boundary."""
        _, weights = self.outcomes
        values = np.array(list(self.values(designs)))
        if not self.limit:
            return values @ weights
        return np.quantile(values, self.limit, axis=1, weights=weights, method="inverted_cdf")

    def members(self, designs):
        """Whether each is in the set. Only those near its boundary take every outcome."""
        gaps = replace(self, outcomes_power=8).critical_thresholds(designs) - self.threshold
        near = np.arange(len(designs))
        shares = (0.4, 0.15) if self._is_rare else (0.2, 0.1)
        for power, share in zip((11, self.outcomes_power), shares, strict=True):
            near = near[np.argsort(np.abs(gaps[near]))[: int(1 + share * len(near))]]
            finer = replace(self, outcomes_power=power)
            gaps[near] = finer.critical_thresholds(designs[near]) - self.threshold
        return gaps > 0 if self.limit else gaps <= 0

    def inside(self, statistics):
        return statistics[0] <= self.limit if self.limit else statistics[1] <= self.threshold

    @cached_property
    def outcomes(self):
        """Normal scores and their weights. For a small limit they are spread wide."""
        dimension = self.uncertainty.dimension
        spread = np.sqrt(1 + ndtri(self.limit) ** 2 / dimension) if self._is_rare else 1.0
        z = spread * sobol_normal(self.outcomes_power, dimension)
        ratios = np.exp((z**2).sum(axis=1) * (spread**-2 - 1) / 2)
        return z, ratios / ratios.sum()

    @property
    def _is_rare(self):
        return self.limit and self.limit < 0.02


_LIMITS = None, 0.05, 1e-3, 0.3, 1e-6, None, 1e-2, 1e-4, 0.1


@dataclass(frozen=True)
class Generated:
    """A generated threshold problem, with up to three of its inputs made uncertain."""

    source: Problem

    @cached_property
    def uncertain(self):
        return min(3, (self.source.dimension + self.source.seed % 2) // 2)

    @cached_property
    def problem(self):
        chosen, seed = self.source.dimension - self.uncertain, self.source.seed
        inputs = [bounded(0, 1)] * chosen + [law("normal", mean=0, sd=1)] * self.uncertain
        limit = _LIMITS[(seed + len(self.source.family)) % len(_LIMITS)]
        draft = SetProblem(lambda x: self.source.exact(self._theirs(x)), inputs, 0.0, limit, 10)
        share = np.random.default_rng(seed).uniform(0.15, 0.7)
        levels = draft.critical_thresholds(draft.designs(6, seed=1))
        threshold = float(np.quantile(levels, 1 - share if limit else share))
        return replace(draft, threshold=threshold, outcomes_power=14)

    def simulator(self):
        simulate = self.source.simulator()
        return lambda x: simulate(self._theirs(x))

    def _theirs(self, x):
        """A design spans the response's range, and an uncertain input does so in ±5 sd."""
        u = np.c_[2 * x[:, : -self.uncertain] - 1, x[:, -self.uncertain :] / 5]
        return 3.5 * u if self.source.normal else (u + 1) / 2

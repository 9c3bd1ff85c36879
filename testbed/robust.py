"""Problems of design under uncertainty, each with its truth from outside Limen's models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from app.sample_sets.columns import InputColumn
from core.goals.event import Condition, Event
from core.goals.robust.average import Means
from core.goals.robust.chance import Chance
from core.goals.robust.design_set import DesignSet
from core.problem.domain import Domain
from core.problem.measure import Measure
from core.problem.space import Space
from core.problem.uncertainty import Uncertainty


def bounded(lower, upper):
    return {"lower": lower, "upper": upper}


def law(kind, **parameters):
    return {"distribution": {"kind": kind, **parameters}}


def uncertainty_of(inputs, tolerances=()):
    """`inputs` are declared as over HTTP, less their names."""
    columns = (InputColumn(name=f"x{j}", **fields) for j, fields in enumerate(inputs))
    return Uncertainty(Measure(Space(tuple(c.to_core() for c in columns))), tuple(tolerances))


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

    def inside(self, statistics):
        return statistics[0] <= self.limit if self.limit else statistics[1] <= self.threshold

    @cached_property
    def outcomes(self):
        """Normal scores and their weights. For a small limit they are spread wide."""
        dimension, rare = self.uncertainty.dimension, self.limit and self.limit < 0.02
        spread = np.sqrt(1 + ndtri(self.limit) ** 2 / dimension) if rare else 1.0
        z = spread * sobol_normal(self.outcomes_power, dimension)
        ratios = np.exp((z**2).sum(axis=1) * (spread**-2 - 1) / 2)
        return z, ratios / ratios.sum()

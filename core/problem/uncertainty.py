"""Which inputs the designer chooses, and which nature does."""

from dataclasses import dataclass

import numpy as np

from limen_core.arrays import Array, Mask
from limen_core.fast import cached_property
from limen_core.problem.constrained import domain_of
from limen_core.problem.distributions import Distribution
from limen_core.problem.domain import Domain
from limen_core.problem.measure import Measure


@dataclass(frozen=True)
class Tolerance:
    """The scatter of a design input around its nominal value."""

    column: int
    deviation: Distribution
    relative: bool = False  # the deviation is a share of the nominal value

    def applied(self, nominal: Array, scores: Array) -> Array:
        deviation = self.deviation.from_normal(scores)
        return nominal * (1 + deviation) if self.relative else nominal + deviation


@dataclass(frozen=True)
class Uncertainty:
    """A map from m designs and N outcomes of chance to the simulator's inputs.

    A design has a value for each input that is not uncertain. An outcome z has an independent
    standard normal coordinate for each other input, and then one for each tolerance.
    """

    measure: Measure
    tolerances: tuple[Tolerance, ...] = ()

    @cached_property
    def random(self) -> list[int]:
        return [j for j, item in enumerate(self.measure.space.inputs) if item.uncertain]

    @cached_property
    def with_laws(self) -> list[int]:
        return [j for j in self.random if self.measure.space.inputs[j].distribution]

    @cached_property
    def chosen(self) -> list[int]:
        return [j for j in range(self.measure.dimension) if j not in self.random]

    @property
    def dimension(self) -> int:
        return len(self.random) + len(self.tolerances)

    @cached_property
    def scenarios(self) -> list[int]:
        """How many there are, in each uncertain input that has any."""
        inputs = (self.measure.space.inputs[j] for j in self.random)
        return [len(item.coordinates) for item in inputs if item.coordinates]

    @cached_property
    def designs(self) -> Domain:
        return domain_of(self.marginal(self.chosen))

    def runs(self, designs: Array, z: Array) -> Array:
        """x (m, N, inputs). z is (N, dimension), or (m, N, dimension) if each has its own."""
        count = len(self.random)
        x = np.empty((len(designs), z.shape[-2], self.measure.dimension))
        x[..., self.chosen] = designs[:, None]
        if count:
            drawn = self._laws.from_normal(z[..., :count].reshape(-1, count))
            x[..., self.random] = drawn.reshape(*z.shape[:-1], count)
        for k, tolerance in enumerate(self.tolerances, count):
            x[..., tolerance.column] = tolerance.applied(x[..., tolerance.column], z[..., k])
        return x

    def points(self, x: Array) -> Array:
        """`runs` as the points that models see, (m N, d)."""
        return self.measure.space.to_points(x.reshape(-1, x.shape[-1]))

    @property
    def cut_off(self) -> float:
        """The probability of being `beyond`."""
        return self._laws.cut_off if self.random else 0.0

    def beyond(self, z: Array) -> Mask:
        """Whether a distribution puts each outcome (N, dimension) past a bound."""
        return (
            self._laws.beyond(z[:, : len(self.random)]) if self.cut_off else np.zeros(len(z), bool)
        )

    @cached_property
    def _laws(self) -> Measure:
        return self.marginal(self.random)

    def marginal(self, columns: list[int]) -> Measure:
        correlation = self.measure.correlation
        kept = None if correlation is None else correlation[np.ix_(columns, columns)]
        return Measure(self.measure.space.subspace(columns), kept)

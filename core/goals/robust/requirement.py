"""What a design must meet. A new kind of requirement is one subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array
from limen_core.goals.event import Event
from limen_core.goals.extrapolation import unreached_measure
from limen_core.goals.random_set import CrashSide
from limen_core.goals.robust.functionals import Functionals
from limen_core.posterior.excursion import Excursion
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.uncertainty import Uncertainty

# Picks the one model of an output that a `Margin` goes by, from its weighted models.
Choice = Callable[[Sequence[tuple[float, Excursion]]], Excursion]


class Verdicts(NamedTuple):
    """What the whole posterior says of m designs. Each is (m,), but for the last."""

    inside: Array  # the probability that the design meets the requirement
    surely_inside: Array  # the same if crashes of unknown side, and `cut_off`, count against it
    possibly_inside: Array  # and if they count for it
    crashing: Array  # the chance that a run of the design crashes
    event: Array | None = None  # its probability's median and 95% interval, (3, m)


class Margin(ABC):
    """By how much designs meet a requirement under one model of each output: 0 on the boundary."""

    @abstractmethod
    def at(self, designs: Array, shifts: Array) -> Array:
        """(k, m), if the outputs are better than predicted by each of `shifts` (k,) times σ."""

    @abstractmethod
    def linearised(self, designs: Array, shifts: Array, rng: Generator) -> list[Functionals]:
        """How each design's margin depends on each output, at its own one of `shifts` (m,)."""


@dataclass(frozen=True)
class Requirement(ABC):
    """A statement about an event over the uncertain inputs, which is true of some designs.

    The posterior's outputs are the event's. `effort` multiplies the number of outcomes.
    """

    event: Event
    uncertainty: Uncertainty
    crash_side: CrashSide  # "inside" if a crash counts as the event

    placeholder_ends: ClassVar[tuple[int, ...]] = ()  # as a goal's

    @abstractmethod
    def verdicts(self, posterior: Posterior, designs: Array, rng: Generator) -> Verdicts:
        """With the error of the integral over u. The fewer the designs, the smaller that is."""

    @abstractmethod
    def margin(
        self, posterior: Posterior, choose: Choice, near: Array, effort: int, rng: Generator
    ) -> Margin:
        """It is most accurate among the designs `near` (m, design inputs)."""

    def probe(self, posterior: Posterior, runs: Array, rng: Generator) -> Array | None:
        """As a goal's, given the `runs` x that have been handed out."""
        return None

    def unprobed(self, runs: Array) -> float:
        """The probability of a tail past the `runs`, unless probes are to test it."""
        return self._unreached(runs, runs[:0])

    def at_stake(self, probe: Array, runs: Array) -> float:
        """The same while this `probe` is due, if that tail alone could break the limit."""
        return 0.0

    @property
    def cut_off(self) -> float:
        """The probability of the outcomes that are left open, since no run can reach them."""
        return 0.0

    def _unreached(self, runs: Array, towards: Array) -> float:
        if not (columns := self.uncertainty.with_laws):
            return 0.0
        laws = self.uncertainty.marginal(columns)
        axes = laws.from_normal(np.eye(len(columns)))  # even of inputs that no run has varied
        return unreached_measure(laws, runs[:, columns], np.vstack([axes, towards[:, columns]]))


def most_probable(models: Sequence[tuple[float, Excursion]]) -> Excursion:
    return max(models, key=lambda model: model[0])[1]


def at_random(rng: Generator) -> Choice:
    """By their weights, so that over a few steps the search tests what each model fears."""
    return lambda models: models[rng.choice(len(models), p=[weight for weight, _ in models])][1]


def by_values(output: OutputPosterior) -> list[tuple[float, Excursion]]:
    """The models of the output's values, even where a classifier says which of them pass."""
    return output._by_values

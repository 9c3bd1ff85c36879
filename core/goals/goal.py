"""What a goal must provide. A new goal is one subclass, and needs no change elsewhere in `core`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.criteria.criterion import Criterion, Target
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.outputs import Output
from limen_core.problem.partition import EVERYTHING, Partition
from limen_core.problem.space import Space
from limen_core.progress import Progress

# Numbers, and nested groups of them, by the names that users see. The service stores it as JSON.
Estimate = Mapping[str, Any]


class Goal(ABC):
    """What a study is to learn: where runs should aim, what the answer is, and when it is known.

    The study fits the `Posterior` and runs the search. `LevelSet` is the shortest example.
    """

    default_criterion: ClassVar[Criterion]
    # If not, its models only guide the search, and are chosen in half the time.
    gives_intervals: ClassVar[bool] = True

    @property
    @abstractmethod
    def outputs(self) -> list[int]:
        """The columns of y to model. `Posterior.outputs` is in the same order."""

    def targets(self, posterior: Posterior) -> list[Target]:
        """The levels at which runs should aim. With none, the study fills space."""
        return []

    def next_runs(
        self,
        posterior: Posterior,
        history: History,
        domain: Domain,
        criterion: Criterion,
        count: int,
        rng: Generator,
        progress: Progress,
    ) -> Array | None:
        """x (count, inputs), from a goal that has a search of its own in place of `targets`."""
        return None

    def probe(
        self, posterior: Posterior, history: History, domain: Domain, rng: Generator
    ) -> Array | None:
        """A run x (1, inputs) that tests the model where it only extrapolates, if one is due."""
        return None

    def awaiting(
        self, probe: Array, posterior: Posterior, estimate: Estimate, runs: Array, measure: Measure
    ) -> Estimate:
        """The estimate, leaving open what this `probe` may yet find."""
        return estimate

    def answering(
        self, posterior: Posterior, history: History, space: Space, declared: Mapping[int, Output]
    ) -> Posterior:
        """What `estimate` and predictions are given, if not the posterior that the search uses."""
        return posterior

    @abstractmethod
    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        """The answer so far."""

    @property
    def partitions(self) -> list[Partition]:
        """For each output, the values that pass, if the goal has thresholds that are fixed."""
        return [EVERYTHING for _ in self.outputs]

    @property
    def placeholder_ends(self) -> tuple[int, ...]:
        """The ends, −1 for low and 1 for high, at which far results may be clipped."""
        return ()

    def is_precise(self, posterior: Posterior, estimate: Estimate, precision: float) -> bool:
        """Whether a study that was asked to stop at this relative precision may do so."""
        return False

    def classify(
        self, posterior: Posterior, estimate: Estimate, points: Array
    ) -> dict[str, Array | Mask]:
        """What the answer says of points (m, d), as named columns (m,)."""
        return {}

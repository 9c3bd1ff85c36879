"""What the goals over designs share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array
from limen_core.criteria import bichon
from limen_core.criteria.criterion import Criterion
from limen_core.goals.goal import Estimate, Goal
from limen_core.goals.robust.average import MeanPosterior
from limen_core.goals.robust.chance import Chance
from limen_core.goals.robust.requirement import Requirement, Verdicts
from limen_core.goals.robust.search import Doubt, Search
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.uncertainty import Uncertainty
from limen_core.progress import Progress


@dataclass(frozen=True)
class RobustGoal(Goal):
    """A goal whose answers are about designs, while its runs give every input."""

    default_criterion = bichon.DEFAULT

    uncertainty: Uncertainty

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
        rule = criterion if criterion.integral else self.default_criterion
        search = Search(lambda: self.doubts(posterior, history, rng), rule, domain, posterior, rng)
        return search.best(count, history, progress)

    @abstractmethod
    def doubts(self, posterior: Posterior, history: History, rng: Generator) -> list[Doubt]:
        """What the next runs should settle. With nothing, they fill space."""

    @abstractmethod
    def assess(self, posterior: Posterior, estimate: Estimate, designs: Array) -> dict[str, Any]:
        """What the answer says of m designs, as named columns (m,) and groups of them."""

    def means(self, posterior: Posterior, designs: Array) -> list[tuple[Array, Array]]:
        """Each output's mean over the uncertain inputs, and the σ of that, at m designs."""
        each = (
            MeanPosterior.of(output, self.uncertainty, designs, np.random.default_rng(0))
            for output in posterior.outputs
        )
        return [(found.mean, found.sd) for found in each]


def assessment(
    requirement: Requirement, posterior: Posterior, estimate: Estimate, designs: Array
) -> tuple[Verdicts, dict[str, Any]]:
    """The verdicts on m designs, and the columns that any requirement gives."""
    verdicts = requirement.verdicts(posterior, designs, np.random.default_rng(0))
    if (event := verdicts.event) is None:
        any_limit = Chance(requirement.event, requirement.uncertainty, requirement.crash_side, 0.01)
        event = any_limit.verdicts(posterior, designs, np.random.default_rng(0)).event
    assert event is not None
    # Where no run has been, the event may be as the model has it, or the opposite.
    (median, lower, upper), unreached = event, estimate.get("unreached") or 0.0
    return verdicts, {
        "inside": verdicts.inside >= 0.5,
        "probability": verdicts.inside,
        "crash_probability": verdicts.crashing,
        "event_probability": {
            "mean": median,
            "lower": lower.clip(max=1 - unreached),
            "upper": upper.clip(min=unreached),
        },
    }

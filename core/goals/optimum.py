"""The goal of finding an output's lowest or highest value."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from core.criteria.criterion import Target
from core.criteria.improvement import EI
from core.goals.goal import Estimate, Goal
from core.posterior.study import Posterior
from core.problem.history import History
from core.problem.measure import Measure


@dataclass(frozen=True)
class Optimum(Goal):
    """The best run, judged by the posterior mean, which discounts luck in a noisy result.

    The estimate's `best` has the run's `index` in the history, its result `y`, and that `mean`.
    Source: Jones, Schonlau and Welch (1998).
    """

    default_criterion = EI

    output: int
    sign: int = 1  # 1 to minimise, −1 to maximise

    @property
    def outputs(self) -> list[int]:
        return [self.output]

    @property
    def placeholder_ends(self) -> tuple[int, ...]:
        return (self.sign,)

    def targets(self, posterior: Posterior) -> list[Target]:
        kriging = posterior.outputs[0].leader
        best = self.sign * np.min(self.sign * kriging.mean(kriging.samples.points))
        return [Target(kriging, float(best), self.sign)]

    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        y = history.y[:, self.output]
        mean, _ = posterior.outputs[0].predict(measure.space.to_points(history.x))
        index = int(np.argmin(np.where(np.isnan(y), np.inf, self.sign * mean)))
        return {"best": {"index": index, "y": float(y[index]), "mean": float(mean[index])}}

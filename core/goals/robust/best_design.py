"""The goal of finding the design with the best mean objective, among those that are reliable."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from limen_core.arrays import TINY, Array
from limen_core.goals.goal import Estimate
from limen_core.goals.robust.average import Average, crash_shares
from limen_core.goals.robust.descent import Descent
from limen_core.goals.robust.goal import RobustGoal, assessment
from limen_core.goals.robust.outcomes import Sampler
from limen_core.goals.robust.requirement import (
    Choice,
    Margin,
    Requirement,
    at_random,
    by_values,
    most_probable,
)
from limen_core.goals.robust.search import NODES, SHIFTS, Doubt, design_pool, doubtful
from limen_core.integration.smc import resample
from limen_core.normal import log_psi
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.partition import EVERYTHING, Partition

_CAUTION = 2.0  # σ by which the search's incumbent must meet the requirement
_NEARBY = 24  # designs around the optimum, which join the pool
_STARTS = 3  # of the descent to the recommended design
_RESERVES = 0.02 * 3.0 ** np.arange(6)  # of margin, tried in turn until the whole posterior agrees
_HALVINGS = 5


@dataclass(frozen=True)
class BestDesign(RobustGoal):
    """Reliability-based design optimisation or, with no requirement, optimisation of a mean.

    The estimate's `best` has the `design`, its objective's `mean` and `sd`, and the `probability`
    that it meets the requirement, which is at least `confidence`. If no design is that sure to,
    `nearest` has these in its place. A run goes where it most reduces the doubt over a design that
    may be better. Source: El Amri et al. (2023).
    """

    output: int
    sign: int = 1  # 1 to minimise, −1 to maximise
    requirement: Requirement | None = None
    confidence: float = 0.95

    @property
    def outputs(self) -> list[int]:
        """The objective is first."""
        return list(dict.fromkeys([self.output, *self._conditions]))

    @property
    def partitions(self) -> list[Partition]:
        return [self._conditions.get(output, EVERYTHING) for output in self.outputs]

    def doubts(self, posterior: Posterior, history: History, rng: Generator) -> list[Doubt]:
        domain, (pool, _) = self.uncertainty.designs, design_pool(self.uncertainty, history, rng)
        objective = self._objective(posterior, at_random(rng), 32, rng)
        margin = self._margin(posterior, at_random(rng), self._latest(history, pool), 1, rng)
        hopeful = self._descent(posterior, objective, margin, 1.0, pool)
        cautious = self._descent(posterior, objective, margin, -_CAUTION, pool)
        margins = margin.at(pool, SHIFTS) if margin else np.ones((len(SHIFTS), len(pool)))
        costs = hopeful.cost(pool)
        start = pool[np.lexsort([costs, np.maximum(-margins[len(SHIFTS) // 2], 0)])[0]]
        hope = hopeful.solved(start[None], rng)
        incumbent = cautious.solved(hope[None], rng) if margin else hope
        # The designs that matter most lie between those two, where no pool is dense enough.
        ways, sizes = rng.random((_NEARBY, 1)), 10 ** rng.uniform(-3, -1.3, (_NEARBY, 1))
        nearby = domain.nearest(incumbent + ways * (hope - incumbent))
        nearby = domain.moved(nearby, sizes * rng.standard_normal(nearby.shape))
        designs = np.vstack([pool, nearby := np.vstack([nearby, hope])])
        costs = np.r_[costs, hopeful.cost(nearby)]
        best = cautious.cost(incumbent[None])[0]
        if cautious.margin(incumbent[None])[0] < -_RESERVES[0]:
            best = costs.max() + 1  # any reliable design would be a gain
        gaps, sd = best - costs, np.sqrt(objective.linearised(designs).variance) + TINY
        sd /= _unit(objective, pool)
        feasible, doubts = np.ones(len(designs)), []
        if margin:
            margins = np.hstack([margins, margin.at(nearby, SHIFTS)])
            feasible = np.mean(margins[1:-1] > 0, axis=0)
            gains = sd * np.exp(log_psi((gaps / sd).clip(-30, 1e8)))
            doubts = doubtful(margin, designs, margins, gains, rng, _RESERVES[0])
        # What is at stake in the objective is the improvement that its σ alone makes possible.
        stakes = feasible * sd * np.exp(log_psi(-np.abs(gaps / sd).clip(max=60) / 2))
        if stakes.sum() > 0:
            rows, counts = np.unique(resample(stakes, NODES // 2, rng), return_counts=True)
            weights = counts * stakes.sum() / counts.sum()
            doubts.append(Doubt(objective.linearised(designs[rows]), (gaps / sd)[rows], weights))
        return doubts

    def probe(
        self, posterior: Posterior, history: History, domain: Domain, rng: Generator
    ) -> Array | None:
        if not self.requirement:
            return None
        return self.requirement.probe(self._constrained(posterior), history.taken, rng)

    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        pool, _ = design_pool(self.uncertainty, history, rng)
        objective = self._objective(posterior, most_probable, 256, rng)
        margin = self._margin(posterior, most_probable, self._latest(history, pool), 1, rng)
        descent = self._descent(posterior, objective, margin, -1.0, pool)
        starts = [descent.best_of(part) for part in np.array_split(pool, _STARTS)]
        design = descent.solved(np.array(starts), rng)
        if margin := self._margin(posterior, most_probable, design[None], 8, rng):
            descent = self._descent(posterior, objective, margin, -1.0, pool)
            design = self._made_sure(posterior, descent, descent.solved(design[None], rng), rng)
        found = {"cut_off": 0.0}
        if needed := self.requirement:
            found = {"cut_off": needed.cut_off, "unreached": needed.unprobed(history.x)}
        label = "best" if self._is_sure(posterior, design) else "nearest"
        return {**found, label: self._described(posterior, found, design)}

    def awaiting(
        self, probe: Array, posterior: Posterior, estimate: Estimate, runs: Array, measure: Measure
    ) -> Estimate:
        """No design is recommended while a mode of failure could lie where no run has reached."""
        if not (self.requirement and (unreached := self.requirement.at_stake(probe, runs))):
            return estimate
        found = {"cut_off": estimate["cut_off"], "unreached": unreached}
        design = (estimate.get("best") or estimate["nearest"])["design"]
        return {**found, "nearest": self._described(posterior, found, design)}

    def assess(self, posterior: Posterior, estimate: Estimate, designs: Array) -> dict[str, Any]:
        if self.requirement:
            return assessment(self.requirement, self._constrained(posterior), estimate, designs)[1]
        rng = np.random.default_rng(0)
        return {"crash_probability": crash_shares(posterior, self.uncertainty, designs, rng)[0]}

    def _described(self, posterior: Posterior, estimate: Estimate, design: Array) -> Estimate:
        mean, sd = self.means(posterior, design[None])[0]
        described = {"design": design, "mean": float(mean[0]), "sd": float(sd[0])}
        if not self.requirement:
            return described
        found = self.assess(posterior, estimate, design[None])
        bounds = {name: float(end[0]) for name, end in found["event_probability"].items()}
        chances = {"probability": float(found["probability"][0]), "event_probability": bounds}
        return described | chances

    def _made_sure(
        self, posterior: Posterior, descent: Descent, design: Array, rng: Generator
    ) -> Array:
        """The optimum, with its margin changed until the whole posterior only just accepts it."""
        domain, first = self.uncertainty.designs, self._is_sure(posterior, design)
        before = design
        for reserve in -_RESERVES[:3] if first else _RESERVES:
            wanted = replace(descent, reserve=reserve)
            if self._is_sure(posterior, after := wanted.solved(before[None], rng)) != first:
                break
            before = after
        else:
            return before if first else design
        sure, unsure = (before, after) if first else (after, before)
        for _ in range(_HALVINGS):
            middle = domain.rounded((sure + unsure)[None] / 2)[0]
            sure, unsure = (middle, unsure) if self._is_sure(posterior, middle) else (sure, middle)
        return sure

    def _is_sure(self, posterior: Posterior, design: Array) -> bool:
        if not self.requirement:
            return True
        rng = np.random.default_rng(0)
        verdicts = self.requirement.verdicts(self._constrained(posterior), design[None], rng)
        return bool(verdicts.surely_inside[0] >= self.confidence)

    def _descent(
        self,
        posterior: Posterior,
        objective: Average,
        margin: Margin | None,
        shift: float,
        pool: Array,
    ) -> Descent:
        """With the requirement judged as if the outputs were better by `shift` times σ."""
        factor, shifts = self.sign / _unit(objective, pool), np.array([shift])

        def reserve(designs: Array) -> Array:
            if margin:
                return np.asarray(margin.at(designs, shifts)[0])
            # Where runs crash, the mean is not known.
            rng = np.random.default_rng(0)
            return np.asarray(0.5 - crash_shares(posterior, self.uncertainty, designs, rng)[1])

        return Descent(lambda x: factor * objective.mean(x), reserve, self.uncertainty.designs)

    def _objective(
        self, posterior: Posterior, choose: Choice, count: int, rng: Generator
    ) -> Average:
        model = choose(by_values(posterior.outputs[0]))
        return Average(model, self.uncertainty, Sampler(self.uncertainty).draw(count, rng))

    def _margin(
        self, posterior: Posterior, choose: Choice, near: Array, effort: int, rng: Generator
    ) -> Margin | None:
        if not self.requirement:
            return None
        return self.requirement.margin(self._constrained(posterior), choose, near, effort, rng)

    def _latest(self, history: History, pool: Array) -> Array:
        """Designs whose tails are likely to be the optimum's."""
        return np.vstack([history.x[-8:, self.uncertainty.chosen], pool[-24:]])

    @property
    def _conditions(self) -> dict[int, Partition]:
        if not self.requirement:
            return {}
        event = self.requirement.event
        return dict(zip(event.outputs, event.partitions, strict=True))

    def _constrained(self, posterior: Posterior) -> Posterior:
        """With the outputs of the requirement alone, in its order."""
        outputs = [posterior.outputs[self.outputs.index(j)] for j in self._conditions]
        return replace(posterior, outputs=outputs)


def _unit(objective: Average, pool: Array) -> float:
    """How much the objective varies over the designs."""
    return float(
        objective.mean(pool[:16]).std() + 1e-6 * objective.values(pool[:1]).std() + TINY**0.5
    )

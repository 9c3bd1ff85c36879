"""The goal of finding every design that meets a requirement: robust inversion."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from limen_core.arrays import TINY, Array, squared_distances
from limen_core.constants import PLAUSIBLE_SDS
from limen_core.goals.goal import Estimate
from limen_core.goals.robust.goal import RobustGoal, assessment
from limen_core.goals.robust.requirement import Margin, Requirement, at_random, most_probable
from limen_core.goals.robust.search import SHIFTS, Doubt, design_pool, doubtful
from limen_core.integration.importance import Proposal
from limen_core.integration.smc import resample
from limen_core.posterior.excursion import log_student, sd_factors
from limen_core.posterior.study import Posterior
from limen_core.posterior.vorobev import vorobev_deviation, vorobev_level
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.partition import Partition

_DESIGNS = 1024  # that measure the set
_SMALL = 0.08  # the share of the designs below which they follow the set
_ANCHORS = 96  # designs on the boundary, whose errors are drawn jointly
_DRAWS = 1000  # 25 of them lie past each end of the interval
_AROUND = 5  # a design and its nearest neighbours
_COMMON_SHARE = 0.2  # of the errors' variance, since one kernel serves all designs


@dataclass(frozen=True)
class DesignSet(RobustGoal):
    """The estimate is a level set's, with the share of the design space as the measure.

    Source: El Amri et al. (2020) for a mean; Ait Abdelmalek-Lomenech et al. (2024) for a chance.
    """

    requirement: Requirement
    confidence: float = 0.95  # of the conservative set

    @property
    def outputs(self) -> list[int]:
        return self.requirement.event.outputs

    @property
    def partitions(self) -> list[Partition]:
        return self.requirement.event.partitions

    @property
    def placeholder_ends(self) -> tuple[int, ...]:
        return self.requirement.placeholder_ends

    def doubts(self, posterior: Posterior, history: History, rng: Generator) -> list[Doubt]:
        designs, areas = design_pool(self.uncertainty, history, rng)
        margin = self.requirement.margin(posterior, at_random(rng), designs, 1, rng)
        return doubtful(margin, designs, margin.at(designs, SHIFTS), areas, rng)

    def probe(
        self, posterior: Posterior, history: History, domain: Domain, rng: Generator
    ) -> Array | None:
        return self.requirement.probe(posterior, history.taken, rng)

    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        pool, _ = design_pool(self.uncertainty, history, rng)
        margin = self.requirement.margin(posterior, most_probable, pool, 1, rng)
        designs, weights = self._quadrature(margin, rng)
        found = self.requirement.verdicts(posterior, designs, rng)
        points = self.uncertainty.designs.measure.space.to_points(designs)
        around = found.inside[np.argsort(squared_distances(points, points), axis=1)[:, :_AROUND]]
        errors = self._errors(margin, designs, weights, around, rng)
        # Scrambled nets integrate a set with an error of order N^(−1/2 − 1/2d).
        spread = np.linalg.norm(weights * (found.inside - weights @ found.inside))
        spread *= len(designs) ** (-0.5 / designs.shape[1])
        noise = np.hypot(spread, weights.min()) * rng.standard_normal(_DRAWS)

        def quantile(level: float, p: Array) -> float:
            return float(np.quantile((errors < p) @ weights + noise, level).clip(0, 1))

        median = float(np.median((errors < found.inside) @ weights).clip(0, 1))
        level = vorobev_level(found.inside, weights)
        # In each draw, the surest design that is wrongly taken to be inside. It may lie between
        # these designs, or between the anchors, so half of the risk is held back.
        surest = np.minimum(errors, around.max(axis=1)).max(axis=1)
        safe = float(np.quantile(surest, (1 + self.confidence) / 2))
        safe = min(max(safe, self.confidence), 1 - 1e-15)
        return {
            "probability": median,
            "lower": min(median, quantile(0.025, found.surely_inside)),
            "upper": max(median, quantile(0.975, found.possibly_inside)),
            "cut_off": self.requirement.cut_off,
            "unreached": self.requirement.unprobed(history.x),
            "unknown": min(1.0, float(weights @ found.crashing)),
            "vorobev": {
                "level": level,
                "measure": min(1.0, float(weights @ found.inside)),
                "deviation": vorobev_deviation(found.inside, weights, level),
            },
            "conservative": {
                "confidence": self.confidence,
                "level": safe,
                "measure": min(1.0, float(weights @ (found.surely_inside > safe))),
            },
        }

    def awaiting(
        self, probe: Array, posterior: Posterior, estimate: Estimate, runs: Array, measure: Measure
    ) -> Estimate:
        """A mode of failure that no run has reached could rule out any design."""
        if not (unreached := self.requirement.at_stake(probe, runs)):
            return estimate
        empty = estimate["conservative"] | {"level": 1.0, "measure": 0.0}
        return {**estimate, "lower": 0.0, "conservative": empty, "unreached": unreached}

    def is_precise(self, posterior: Posterior, estimate: Estimate, precision: float) -> bool:
        """Relative to the rarer of the set and its complement."""
        rarer = min(estimate["probability"], 1 - estimate["probability"])
        return bool(0 < (estimate["upper"] - estimate["lower"]) / 2 <= precision * rarer)

    def assess(self, posterior: Posterior, estimate: Estimate, designs: Array) -> dict[str, Any]:
        verdicts, columns = assessment(self.requirement, posterior, estimate, designs)
        return columns | {
            "vorobev": verdicts.inside >= estimate["vorobev"]["level"],
            "conservative": verdicts.surely_inside > estimate["conservative"]["level"],
        }

    def _quadrature(self, margin: Margin, rng: Generator) -> tuple[Array, Array]:
        """Designs and their weights. Half of them follow a set that is small."""
        measure = self.uncertainty.designs.measure
        proposal = plain = Proposal.plain(measure.dimension)
        for _ in range(4):
            z, weights = _allowed(proposal, _DESIGNS // 4, measure, rng)
            values = margin.at(measure.from_normal(z), np.array([PLAUSIBLE_SDS / 2]))[0]
            level = min(0.0, float(np.quantile(values, 1 - _SMALL)))
            if level == 0 and proposal is plain:
                break
            elite = z[resample(weights * (values >= level), _DESIGNS // 4, rng)]
            near = Proposal.around(elite, rng)
            proposal = Proposal(
                np.r_[1, near.shares] / 2,
                np.vstack([plain.centres, near.centres]),
                np.vstack([plain.factors, near.factors]),
            )
            if level == 0:
                break
        z, weights = _allowed(proposal, _DESIGNS, measure, rng)
        return measure.from_normal(z), weights

    def _errors(
        self, margin: Margin, designs: Array, weights: Array, around: Array, rng: Generator
    ) -> Array:
        """Joint draws (k, m), each uniform. A design is in a draw of the set if below its `inside`.

        They are Student's copula, with the correlations of the margins on the boundary. Each design
        takes the error of the nearest anchor. `around` has its `inside` and then its neighbours'.
        """
        points = self.uncertainty.designs.measure.space.to_points(designs)
        # However sharp the model, a design whose neighbour differs has the boundary beside it.
        inside = around[:, 0]
        doubt = inside * (1 - around.mean(axis=1))
        anchors = np.unique(resample(weights * np.sqrt(doubt) + TINY, _ANCHORS, rng))
        shifts = -ndtri(inside[anchors]).clip(-PLAUSIBLE_SDS, PLAUSIBLE_SDS)
        covariance = np.zeros((len(anchors),) * 2)
        for sums in margin.linearised(designs[anchors], shifts, rng):
            covariance[np.ix_(sums.rows, sums.rows)] += sums.covariance
        sd = np.sqrt(covariance.diagonal().clip(min=TINY))
        correlation = (covariance / sd / sd[:, None]).clip(-1, 1)
        np.fill_diagonal(correlation, 1)
        values, vectors = np.linalg.eigh((1 - _COMMON_SHARE) * correlation + _COMMON_SHARE)
        factor = vectors * np.sqrt(values.clip(min=0))
        factor /= np.linalg.norm(factor, axis=1, keepdims=True)
        normal = rng.standard_normal((_DRAWS, len(anchors))) @ factor.T
        errors = np.exp(log_student(sd_factors(_DRAWS, rng)[:, None] * normal))
        return np.asarray(errors[:, squared_distances(points, points[anchors]).argmin(axis=1)])


def _allowed(
    proposal: Proposal, count: int, measure: Measure, rng: Generator
) -> tuple[Array, Array]:
    """At most `count` z that no constraint forbids, and their weights, which sum to 1."""
    if len(proposal.shares) == 1:
        return measure.draw(count, rng), np.full(count, 1 / count)
    rule = proposal.draw(int(count / max(measure.share, 1e-3)), rng)
    kept = np.flatnonzero(measure.allows(rule.points))
    kept = rng.permutation(kept)[:count]
    return rule.points[kept], rule.weights[kept] / rule.weights[kept].sum()

"""The requirement that an event's probability is at most, or at least, a limit.

Call an outcome good if it is on the wanted side of the event. A design then needs P(bad) ≤ α. With
p_j the posterior probability that outcome j is good, let the model's errors at one design all move
together. The outcomes then turn bad in the order of p_j, and so

    the posterior probability that P(bad) ≤ α  is the α-quantile of p over the outcomes,
    the γ-quantile of P(bad)                   is the probability of {j : 1 − p_j > 1 − γ}.

Errors that move apart would partly cancel, so this errs on the wide side. It takes no joint draw,
and so costs little at any number of designs. Source of such bounds: Dubourg et al. (2011).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from core.arrays import TINY, Array
from core.goals.random_set import Coverage, CrashSide, RandomSet
from core.goals.robust.limit_state import LimitState, QuantileMargin
from core.goals.robust.outcomes import Outcomes, Sampler
from core.goals.robust.requirement import Choice, Margin, Requirement, Verdicts, most_probable
from core.normal import Z95
from core.posterior.study import Posterior

_OUTCOMES = 128, 16384  # the fewest and the most for one design
_POINTS = 2**17  # that a pass over few designs may take: about a second
_PILOT = 4096  # outcomes in each round of the search for the tail
_FEW = 16  # up to this many designs, each has its tail found for it alone
_SMALLEST = 1e-10  # of the probabilities that are worked out


@dataclass(frozen=True)
class Chance(Requirement):
    """P(event | design) ≤ `limit`, or ≥ it if `at_least`."""

    placeholder_ends = -1, 1

    limit: float
    at_least: bool = False

    @property
    def risk(self) -> float:
        """α"""
        return 1 - self.limit if self.at_least else self.limit

    def verdicts(self, posterior: Posterior, designs: Array, rng: Generator) -> Verdicts:
        state, count = self._limit_state(posterior, most_probable, rng), _affordable(len(designs))
        random_set = RandomSet(self.event, self.crash_side, posterior)
        found, rows = np.empty((8, len(designs))), np.arange(len(designs))
        if len(designs) <= _FEW:
            for row, own in enumerate(designs[:, None]):
                outcomes = state.own_tail(own, _SMALLEST, _PILOT, rng).draw(count, rng)
                found[:, [row]] = self._judged(random_set, own, outcomes)
        else:
            sampler = self._sampler(state, designs, 4, rng)
            while len(rows) and count <= _OUTCOMES[1]:
                outcomes = sampler.draw(count, rng)
                blocks = outcomes.blocks(designs[rows])
                found[:, rows] = np.hstack([self._judged(random_set, x, outcomes) for x in blocks])
                # Designs whose verdict turns on the integral's error get more outcomes.
                most = max(len(rows) // 4, _POINTS // count // 8)
                rows = rows[np.argsort(-found[-1, rows])][:most]
                rows, count = rows[found[-1, rows] > 0.25], 4 * count
        return Verdicts(found[0], found[1], found[2], found[3], found[4:7])

    def margin(
        self, posterior: Posterior, choose: Choice, near: Array, effort: int, rng: Generator
    ) -> Margin:
        state = self._limit_state(posterior, choose, rng)
        sampler = self._sampler(state, near, min(effort, 4), rng)
        count = effort * _OUTCOMES[0] // (1 if sampler.centres is not None else 2)
        return QuantileMargin(state, sampler.draw(count, rng), self.risk)

    def _limit_state(self, posterior: Posterior, choose: Choice, rng: Generator) -> LimitState:
        return LimitState.of(
            self.uncertainty,
            [choose(output.excursions) for output in posterior.outputs],
            1 if self.at_least else -1,
            self.event.needs_all == self.at_least,
            posterior.crashes if self.crash_side != "unknown" else None,
            (self.crash_side == "inside") == self.at_least,
            rng,
        )

    def _sampler(self, state: LimitState, near: Array, effort: int, rng: Generator) -> Sampler:
        """For the rarer of good and bad, at the designs that only just meet the limit."""
        pilots = near[rng.permutation(len(near))[: 64 * effort]]
        side, level = (1, self.risk) if self.risk <= 0.5 else (-1, 1 - self.risk)
        return Sampler.following(
            self.uncertainty,
            lambda designs, z: side * state.predicted(designs, z),
            pilots,
            (level, level),
            effort * _PILOT,
            rng,
        )

    def _judged(self, random_set: RandomSet, designs: Array, outcomes: Outcomes) -> Array:
        """The rows of `Verdicts`, and how far the integral's error could move the first, (8, m)."""
        runs = self.uncertainty.runs(designs, outcomes.z)
        flat, shape = random_set.coverage(self.uncertainty.points(runs)), runs.shape[:2]
        coverage = Coverage(
            flat.passing.reshape(shape), flat.crashing.reshape(shape), flat.crash_side
        )

        def good(crashes: CrashSide) -> Array:
            event = coverage.counting_crashes(crashes)
            return event if self.at_least else 1 - event

        def quantile(p: Array, width: Array | float, level: float = self.risk) -> Array:
            return np.asarray(
                (outcomes.quantile_shares(p, level, width) * p).sum(axis=1).clip(0, 1)
            )

        p = good("unknown")
        width = _log_odds_error(1.0 * (p < 0.5), outcomes).clip(max=1)[:, None]
        inside = surely = possibly = quantile(p, width)
        if coverage.crashing.any():
            either = quantile(good("inside"), width), quantile(good("outside"), width)
            surely, possibly = np.minimum(*either), np.maximum(*either)
        low, high = (quantile(p, 0.0, expit(logit(self.risk) + k * width)) for k in (-3, 3))
        crashing, bounds = coverage.crashing @ outcomes.weights, _bounds(coverage, outcomes)
        return np.array([inside, surely, possibly, crashing, *bounds, high - low])


def _bounds(coverage: Coverage, outcomes: Outcomes) -> Array:
    """The median of the event's probability, and the ends of a 95% interval, (3, m)."""

    def end(within: Array, errors: float) -> Array:
        odds = logit((within @ outcomes.weights).clip(0, 1))
        return np.asarray(expit(odds + errors * _log_odds_error(within, outcomes)))

    median = end(1.0 * (coverage.inside >= 0.5), 0)
    lower = end(1.0 * (coverage.counting_crashes("outside") > 0.975), -Z95)
    upper = end(1.0 * (coverage.counting_crashes("inside") > 0.025), Z95)
    lower, upper = lower - outcomes.resolution * lower, upper + outcomes.resolution * (1 - upper)
    return np.array([median, np.minimum(lower, median), np.maximum(upper, median)])


def _log_odds_error(within: Array, outcomes: Outcomes) -> Array:
    probability = within @ outcomes.weights
    return np.asarray(outcomes.error(within) / np.maximum(probability * (1 - probability), 1e-14))


def _affordable(designs: int) -> int:
    return int(np.clip(2 ** int(np.log2(_POINTS / max(designs, 1) + TINY)), *_OUTCOMES))

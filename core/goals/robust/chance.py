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

from limen_core.arrays import TINY, Array, Mask
from limen_core.goals.extrapolation import probe
from limen_core.goals.random_set import Coverage, RandomSet
from limen_core.goals.robust.limit_state import LimitState, QuantileMargin
from limen_core.goals.robust.outcomes import RARE, Outcomes, Sampler
from limen_core.goals.robust.requirement import Choice, Margin, Requirement, Verdicts, most_probable
from limen_core.normal import Z95
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain

_OUTCOMES = 128, 16384  # the fewest and the most for one design
_POINTS = 2**17  # that a pass over few designs may take: about a second
_PILOT = 4096  # outcomes in each round of the search for the tail
_FEW = 16  # up to this many designs, each has its tail found for it alone
_CLOSEST = 5  # k: the outcomes whose margins show how much the least of them may miss
_LATEST = 16  # runs, among whose designs a probe takes one
_SMALLEST = 1e-10  # of the probabilities that are worked out
# Of the posterior, past each end of a design's interval. At 2.5% the rough model, which keeps a
# weight of 2% beside a jump, would never show in it.
_TAIL = 0.01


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

    @property
    def cut_off(self) -> float:
        return self.uncertainty.cut_off

    def verdicts(self, posterior: Posterior, designs: Array, rng: Generator) -> Verdicts:
        state, count = self._limit_state(posterior, most_probable, rng), _affordable(len(designs))
        random_set = self._random_set(posterior)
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
                misses = np.hstack([self._near_misses(state, x, outcomes) for x in blocks])
                doubts = np.maximum(found[-1, rows], misses)
                order = np.argsort(-doubts)[: max(len(rows) // 4, _POINTS // count // 8)]
                rows, count = rows[order[doubts[order] > 0.25]], 4 * count
        return Verdicts(found[0], found[1], found[2], found[3], found[4:7])

    def margin(
        self, posterior: Posterior, choose: Choice, near: Array, effort: int, rng: Generator
    ) -> Margin:
        state = self._limit_state(posterior, choose, rng)
        sampler = self._sampler(state, near, min(effort, 4), rng)
        count = effort * _OUTCOMES[0] // (1 if sampler.centres is not None else 2)
        return QuantileMargin(state, sampler.draw(count, rng), self.risk)

    def probe(self, posterior: Posterior, runs: Array, rng: Generator) -> Array | None:
        """For a mode of failure in a tail of the laws, at a design that is near the limit."""
        columns, latest = self.uncertainty.with_laws, runs[-_LATEST:]
        if not columns or not is_rare(self.limit):
            return None
        designs, random_set = latest[:, self.uncertainty.chosen], self._random_set(posterior)
        margins = self.margin(posterior, most_probable, designs, 1, rng).at(designs, np.zeros(1))

        def completed(drawn: Array) -> Array:
            x = np.tile(latest[np.abs(margins).argmin()], (len(drawn), 1))
            x[:, columns] = drawn
            return x

        def coverage(drawn: Array) -> Coverage:
            return random_set.coverage(self.uncertainty.points(completed(drawn)))

        found = probe(coverage, runs[:, columns], Domain(self.uncertainty.marginal(columns)), rng)
        return found if found is None else completed(found)

    def unprobed(self, runs: Array) -> float:
        return 0.0 if is_rare(self.limit) else super().unprobed(runs)

    def at_stake(self, probe: Array, runs: Array) -> float:
        unreached = self._unreached(runs, probe)
        return unreached * (unreached > self.risk)

    @property
    def _rarer(self) -> tuple[int, float]:
        """1 if bad outcomes are the rarer at the limit and −1 if good ones, and their share."""
        return (1, self.risk) if self.risk <= 0.5 else (-1, 1 - self.risk)

    def _random_set(self, posterior: Posterior) -> RandomSet:
        return RandomSet(self.event, self.crash_side, posterior)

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
        side, level = self._rarer
        return Sampler.following(
            self.uncertainty,
            lambda designs, z: side * state.predicted(designs, z),
            pilots,
            (level, level),
            effort * _PILOT,
            rng,
        )

    def _near_misses(self, state: LimitState, designs: Array, outcomes: Outcomes) -> Array:
        """From 0 to 1, how nearly an outcome that outweighs the limit is of the rarer kind, (m,).

        An island of that kind may lie between such outcomes, and then their standard error is 0.
        So their least margin g₁ is set against the next few's spread: 1 − g₁/g_k.
        """
        side, level = self._rarer
        z = outcomes.z[outcomes.weights > level]
        if len(z) < _CLOSEST or not outcomes.error_factor:
            return np.zeros(len(designs))
        first, last = np.sort(side * state.predicted(designs, z))[:, [0, _CLOSEST - 1]].T
        return np.asarray((first > 0) * (1 - first.clip(min=0) / last.clip(min=TINY)))

    def _judged(self, random_set: RandomSet, designs: Array, outcomes: Outcomes) -> Array:
        """The rows of `Verdicts`, and how far the integral's error could move the first, (8, m)."""
        runs = self.uncertainty.runs(designs, outcomes.z)
        points, shape = self.uncertainty.points(runs), runs.shape[:2]
        flat = random_set.coverage(points)
        coverage = Coverage(
            flat.passing.reshape(shape), flat.crashing.reshape(shape), flat.crash_side
        )

        reached = ~self.uncertainty.beyond(outcomes.z)
        # The event's chance at each outcome, with crashes counted against it and for it.
        least, most = coverage.surely_inside, coverage.possibly_inside

        def quantile(p: Array, width: Array | float, level: float = self.risk) -> Array:
            return np.asarray(
                (outcomes.quantile_shares(p, level, width) * p).sum(axis=1).clip(0, 1)
            )

        p, worst, best = coverage.inside, least, most
        if not self.at_least:
            p, worst, best = 1 - p, 1 - most, 1 - least
        width = _log_odds_error(1.0 * (p < 0.5), outcomes).clip(max=1)[:, None]
        inside = surely = possibly = quantile(p, width)
        if self.cut_off or coverage.crashing.any():
            # Few outcomes fall past the bounds, so their exact probability is taken off the limit.
            left = self.risk - self.cut_off
            surely = quantile(np.where(reached, worst, 1), width, max(left, TINY)) * (left > 0)
            possibly = quantile(np.where(reached, best, 1), width)
            surely, possibly = np.minimum(surely, inside), np.maximum(possibly, inside)
        low, high = (quantile(p, 0.0, expit(logit(self.risk) + k * width)) for k in (-3, 3))
        median = _probability(coverage.inside >= 0.5, outcomes)
        # Runs gather at the limit, so far from it a step's place is only extrapolated.
        least, most = (end.reshape(shape) for end in random_set.extremes(points, flat))
        lower = _probability(reached & (least > 1 - _TAIL), outcomes, -Z95)
        upper = _probability(reached & (most > _TAIL), outcomes, Z95)
        lower -= outcomes.resolution * lower
        upper += outcomes.resolution * (1 - upper) + self.cut_off
        bounds = median, np.minimum(lower, median), upper.clip(median, 1)
        crashing = coverage.crashing @ outcomes.weights
        return np.array([inside, surely, possibly, crashing, *bounds, high - low])


def is_rare(limit: float) -> bool:
    """Whether it turns on a tail that runs would not reach unless they were sent there."""
    return min(limit, 1 - limit) < RARE


def _probability(within: Mask, outcomes: Outcomes, errors: float = 0.0) -> Array:
    """Of the outcomes that are `within` (m, N), moved by so many of its standard errors."""
    odds = logit((within @ outcomes.weights).clip(0, 1))
    return np.asarray(expit(odds + errors * _log_odds_error(1.0 * within, outcomes)))


def _log_odds_error(within: Array, outcomes: Outcomes) -> Array:
    probability = within @ outcomes.weights
    return np.asarray(outcomes.error(within) / np.maximum(probability * (1 - probability), 1e-14))


def _affordable(designs: int) -> int:
    return int(np.clip(2 ** int(np.log2(_POINTS / max(designs, 1) + TINY)), *_OUTCOMES))

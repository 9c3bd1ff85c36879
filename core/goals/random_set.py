"""The set where an event holds, as the posterior sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain, zip_longest
from operator import mul
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.special import log_ndtr

from limen_core.arrays import Array, Mask
from limen_core.constants import PLAUSIBLE_SDS
from limen_core.criteria.criterion import Target
from limen_core.goals.event import Event
from limen_core.goals.relevance import Relevance
from limen_core.integration.integrand import Integrand, LogValues, everywhere
from limen_core.posterior.excursion import Excursion, sd_factors
from limen_core.posterior.study import Posterior

CrashSide = Literal["unknown", "inside", "outside"]

_OPPOSITE: dict[CrashSide, CrashSide] = {"inside": "outside", "outside": "inside"}
_WIDENING = 2.0  # of σ, which nine draws in ten stay below


@dataclass(frozen=True)
class Coverage:
    """Probabilities at points (m,), or the 0s and 1s of k joint draws (k, m)."""

    passing: Array  # that the outputs meet the conditions
    crashing: Array  # that the simulator crashes there
    crash_side: CrashSide

    def counting_crashes(self, side: CrashSide) -> Array:
        """Of being in the set, with crashes on `side` unless the user has said where they are."""
        side = side if self.crash_side == "unknown" else self.crash_side
        if side == "unknown" or not self.crashing.any():  # the outputs' models decide
            return self.passing
        return self.passing * (1 - self.crashing) + self.crashing * (side == "inside")

    @property
    def inside(self) -> Array:
        return self.counting_crashes("unknown")

    @property
    def surely_inside(self) -> Array:
        """With no credit for crashes of unknown side."""
        return self.counting_crashes("outside")

    @property
    def possibly_inside(self) -> Array:
        return self.counting_crashes("inside")


@dataclass(frozen=True)
class RandomSet:
    """The outputs' excursion sets and the crash region, combined. Methods take points (m, d)."""

    event: Event
    crash_side: CrashSide
    posterior: Posterior
    negated: bool = False  # it is the set where the event does not hold

    @property
    def complement(self) -> Self:
        side = _OPPOSITE.get(self.crash_side, "unknown")
        return replace(self, crash_side=side, negated=not self.negated)

    @property
    def crossed(self) -> bool:
        """Whether a threshold lies between any two results, or no output needs results."""
        modelled = [output for output in self.posterior.outputs if not output.is_known]
        return not modelled or any(part.crossed for out in modelled for _, part in out.excursions)

    @property
    def unresolved(self) -> float:
        """The relative standard error of a measure that the models cannot know of.

        Unless the results rule out roughness, a feature that n runs missed may hold about 1/n.
        """
        rough = [out.leader.samples for out in self.posterior.outputs if out.may_be_rough]
        return max((0.5 / len(samples) for samples in rough), default=0.0)

    def coverage(self, points: Array) -> Coverage:
        outputs, crashes = self.posterior.outputs, self.posterior.crashes
        each = [np.exp(output.coverage(points, not self.negated).log) for output in outputs]
        crashing = np.exp(crashes.coverage(points).log) if crashes else np.zeros(len(points))
        return Coverage(self._joined.combine(each).clip(max=1), crashing, self.crash_side)

    def assurance(self, points: Array, coverage: Coverage) -> Array:
        """`surely_inside`, also if a step were a quarter of the runs' spacing from its estimate."""
        assurance = coverage.surely_inside.copy()
        for near, moved in self._across_steps(points):
            assurance[near] = np.minimum(assurance[near], moved.surely_inside)
        return assurance

    def extremes(self, points: Array, coverage: Coverage) -> tuple[Array, Array]:
        """The least and the most chance of being in the set, over what the models leave open.

        That is the side of crashes, and the place of a step where no run is close to it.
        """
        least, most = coverage.surely_inside.copy(), coverage.possibly_inside.copy()
        for near, moved in self._across_steps(points, pinned_by_runs=True):
            least[near] = np.minimum(least[near], moved.surely_inside)
            most[near] = np.maximum(most[near], moved.possibly_inside)
        return least, most

    def draw(self, points: Array, count: int, rng: Generator) -> Coverage:
        outputs, crashes = self.posterior.outputs, self.posterior.crashes
        factors = sd_factors(count, rng)
        passing = self.event.combine([output.draw(points, factors, rng) for output in outputs])
        crashing = 1.0 * crashes.draw(points, count, rng) if crashes else 0 * passing
        return Coverage(1 - passing if self.negated else passing, crashing, self.crash_side)

    @property
    def regions(self) -> list[Integrand]:
        """Integrands that follow where the outputs likely pass, and where runs likely crash."""
        crashes = self.posterior.crashes
        chances = [self._passing, crashes.coverage] if crashes else [self._passing]
        return [partial(_sharpened, chance) for chance in chances]

    @property
    def uncertainties(self) -> list[Integrand]:
        """Integrands that cover where draws disagree: for each output's first model, and so on.

        Slight doubts about the many points outside a rare set would crowd out those about the few
        inside it, so these have an integrand of their own.
        """
        ranks = zip_longest(*self._contours_by_model, fillvalue=[])
        models = [targets for rank in ranks if (targets := list(chain(*rank)))]
        each: list[Integrand] = [partial(_near, targets, _WIDENING) for targets in models]
        each += [self._doubts_within] if models else []
        crashes = self.posterior.crashes
        return [*each, *([crashes.near_edge] if crashes else [])] or [everywhere]

    def possibly_misclassified(self, points: Array) -> LogValues:
        crashes, contours = self.posterior.crashes, self.contours
        ways = [_near(contours, PLAUSIBLE_SDS, points)] if contours else []
        ways += [crashes.near_edge(points)] if crashes else []
        return LogValues.sum(ways or [everywhere(points)])

    @property
    def contours(self) -> list[Target]:
        """Each threshold that bounds the set, in each component of each output's mixture."""
        return list(chain(*chain(*self._contours_by_model)))

    @property
    def _contours_by_model(self) -> list[list[list[Target]]]:
        """For each output, and each of its models."""
        relevance = Relevance(self.posterior.outputs, self.event.needs_all)
        return [
            [_contours(*model, partial(relevance.of, j)) for model in output.excursions]
            for j, output in enumerate(self.posterior.outputs)
            if not output.is_known
        ]

    @property
    def _joined(self) -> Event:
        """By De Morgan's laws, the complement joins the opposite conditions in the other way."""
        return replace(self.event, needs_all=self.event.needs_all != self.negated)

    def _across_steps(
        self, points: Array, pinned_by_runs: bool = False
    ) -> Iterator[tuple[Mask, Coverage]]:
        """For each step, the points that may be on its other side, and their coverage there."""
        for kriging in (output.leader for output in self.posterior.outputs):
            runs = kriging.samples.points
            for step in (c for c in kriging.hyperparameters.changes if c.kind == "step"):
                margin = np.full(len(points), len(runs) ** (-1 / runs.shape[1]) / 4)
                if pinned_by_runs:
                    margin = np.minimum(margin, KDTree(runs).query(points)[0])
                near, moved = step.across(points, margin)
                yield near, self.coverage(moved)

    def _passing(self, points: Array) -> LogValues:
        ways = [output.coverage(points, not self.negated) for output in self.posterior.outputs]
        return reduce(mul, ways) if self._joined.needs_all else LogValues.sum(ways)

    def _doubts_within(self, points: Array) -> LogValues:
        """p⁴ √(1 − p), for the chance p that the outputs pass."""
        log = (passing := self._passing(points)).log.clip(max=-1e-16)
        return LogValues(4 * log + np.log(-np.expm1(log)) / 2, passing.distance)


def _contours(weight: float, part: Excursion, relevance: Integrand) -> list[Target]:
    levels = part.latent_partition.boundaries
    return [Target(part.kriging, level, 1, part.sd_factor, relevance, weight) for level in levels]


def _sharpened(chance: Integrand, points: Array) -> LogValues:
    """A power of a probability, since its heavy tails can outweigh a rare set."""
    values = chance(points)
    return LogValues(4 * values.log, values.distance)


def _near(targets: list[Target], factor: float, points: Array) -> LogValues:
    """The chance of being on the far side of a contour, in a draw that scales σ by `factor`."""
    ways = []
    for target in targets:
        mean, sd = target.kriging.predict(points)
        gap, wide = np.abs(target.gap(mean)), factor * sd
        far_side = LogValues.of_tail(log_ndtr(-gap / wide), gap, wide, target.kriging.samples.span)
        ways.append(far_side * target.relevance(points))
    return LogValues.sum(ways)

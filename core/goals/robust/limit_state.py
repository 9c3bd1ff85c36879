"""A limit state g(x, u), which is positive at good outcomes, and its quantile over u.

P(bad) ≤ α says that the α-quantile q(x) of g is positive. To first order, q moves by the mean of
g's change over the outcomes at which g = q: a weighted sum, with w_j ∝ φ((q − m_j)/σ_j)/σ_j.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import TINY, Array
from limen_core.constants import RESOLUTION
from limen_core.goals.robust.functionals import Functionals
from limen_core.goals.robust.outcomes import Outcomes, Sampler
from limen_core.goals.robust.requirement import Margin
from limen_core.integration.smc import resample
from limen_core.posterior.crashes import CrashRegion
from limen_core.posterior.excursion import Excursion
from limen_core.problem.partition import Partition
from limen_core.problem.uncertainty import Uncertainty

_TERMS = 8  # J: outcomes that stand for one design's boundary between good and bad
_BLUR = 0.15  # of the quantile's level, in log odds, which smooths it over several outcomes
_FAR = 1e3  # a margin that is past any doubt


def signed_distance(partition: Partition, values: Array) -> tuple[Array, Array]:
    """To the nearest boundary, and positive where the values pass. Also its slope, 1 or −1."""
    sides = np.where(partition.holds(values), 1.0, -1.0)
    if not len(partition.boundaries):
        return sides / TINY**0.5, sides
    offsets = values[..., None] - partition.boundaries
    nearest = np.take_along_axis(offsets, np.abs(offsets).argmin(axis=-1)[..., None], -1)[..., 0]
    return sides * np.abs(nearest), np.where(nearest > 0, sides, -sides)


@dataclass(frozen=True)
class LimitState:
    """The least, or the greatest, of c outputs' distances from their thresholds.

    Each is in units of its scatter over u, so that the likeliest mode of failure is the nearest.
    """

    uncertainty: Uncertainty
    models: list[Excursion]
    factors: Array  # (c,), from an output's distance to its term of g
    needs_all: bool  # of the terms to be positive
    crashes: CrashRegion | None  # if it is known which side they are on
    crashes_are_good: bool

    @classmethod
    def of(
        cls,
        uncertainty: Uncertainty,
        models: list[Excursion],
        sign: int,
        needs_all: bool,
        crashes: CrashRegion | None,
        crashes_are_good: bool,
        rng: Generator,
    ) -> Self:
        """`sign` is −1 if it is good not to pass."""
        z = rng.standard_normal((16, 16, uncertainty.dimension))
        points = uncertainty.points(uncertainty.runs(uncertainty.designs.sample(len(z), rng), z))
        scatter = [
            np.median(model.kriging.mean(points).reshape(len(z), -1).std(axis=1))
            + RESOLUTION * model.kriging.samples.span
            for model in models
        ]
        return cls(
            uncertainty, models, sign / np.array(scatter), needs_all, crashes, crashes_are_good
        )

    def predicted(self, designs: Array, z: Array) -> Array:
        """g (m, N), by the models' means."""
        runs = self.uncertainty.runs(designs, z)
        points = self.uncertainty.points(runs)
        terms = [
            factor * signed_distance(model.latent_partition, model.kriging.mean(points))[0]
            for model, factor in zip(self.models, self.factors, strict=True)
        ]
        return self.combined(np.array(terms), self.crashed(points)).reshape(runs.shape[:2])

    def terms(self, points: Array) -> Array:
        """Each term's mean, its σ, and its slope in the latent output, (3, c, points)."""
        each = []
        for model, factor in zip(self.models, self.factors, strict=True):
            mean, sd = model.kriging.predict(points)
            distance, slope = signed_distance(model.latent_partition, mean)
            each.append([factor * distance, abs(factor) * model.sd_factor * sd, factor * slope])
        return np.array(each).swapaxes(0, 1)

    def crashed(self, points: Array) -> Array:
        """1 where a crash decides the outcome."""
        if self.crashes is None:
            return np.zeros(len(points))
        return np.where(self.crashes.coverage(points).log > np.log(0.5), 1.0, 0.0)

    def combined(self, terms: Array, crashed: Array) -> Array:
        """g from its terms (c, ...)."""
        g = (terms.min(axis=0) if self.needs_all else terms.max(axis=0)).clip(-_FAR, _FAR)
        side = 1 if self.crashes_are_good else -1
        return np.asarray(np.where(crashed, side * (1 + np.abs(g)), g))

    def own_tail(self, design: Array, smallest: float, count: int, rng: Generator) -> Sampler:
        """For whichever of good and bad is rarer at one design (1, design inputs)."""
        typical = self.predicted(design, rng.standard_normal((32, self.uncertainty.dimension)))
        side = 1 if np.median(typical) > 0 else -1
        return Sampler.following(
            self.uncertainty,
            lambda designs, z: side * self.predicted(designs, z),
            design,
            (smallest, 0.5),
            count,
            rng,
        )


@dataclass(frozen=True)
class QuantileMargin(Margin):
    """q(x), over a fixed set of outcomes."""

    state: LimitState
    outcomes: Outcomes
    risk: float  # α

    def at(self, designs: Array, shifts: Array) -> Array:
        if not shifts.any():
            g = self.state.predicted(designs, self.outcomes.z)
            return np.tile(self._quantile(g)[0], (len(shifts), 1))
        _, (mean, sd, _), crashed = self._terms(designs)
        shifted = (self.state.combined(mean + shift * sd, crashed) for shift in shifts)
        return np.array([self._quantile(g)[0] for g in shifted])

    def linearised(self, designs: Array, shifts: Array, rng: Generator) -> list[Functionals]:
        state, found = self.state, []
        runs, (mean, sd, slopes), crashed = self._terms(designs)
        terms = mean + shifts[:, None] * sd
        deciding = terms.argmin(axis=0) if state.needs_all else terms.argmax(axis=0)
        quantile, spacing = self._quantile(g := state.combined(terms, crashed))
        width = np.hypot(np.take_along_axis(sd, deciding[None], 0)[0], spacing[:, None])
        logs = np.log(self.outcomes.weights / width + TINY) - ((g.T - quantile).T / width) ** 2 / 2
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        for k, model in enumerate(state.models):
            own = shares * (deciding == k)
            rows = np.flatnonzero(own.sum(axis=1) > 0.1 / len(state.models))
            if len(rows):
                kept = rows[:, None], np.array([resample(own[i], _TERMS, rng) for i in rows])
                projection = model.kriging.project(state.uncertainty.points(runs[kept]))
                c = slopes[k][kept] * own[rows].sum(axis=1, keepdims=True) / _TERMS
                found.append(Functionals(model.kriging, rows, runs[kept], projection, c))
        return found

    def _terms(self, designs: Array) -> tuple[Array, Array, Array]:
        runs = self.state.uncertainty.runs(designs, self.outcomes.z)
        points, shape = self.state.uncertainty.points(runs), runs.shape[:2]
        terms, crashed = self.state.terms(points), self.state.crashed(points)
        return runs, terms.reshape(3, -1, *shape), crashed.reshape(shape)

    def _quantile(self, g: Array) -> tuple[Array, Array]:
        """q, and how far apart the values of g are around it, each (m,)."""
        shares = self.outcomes.quantile_shares(g, self.risk, _BLUR)
        quantile = (shares * g).sum(axis=1)
        return quantile, np.sqrt((shares * (g - quantile[:, None]) ** 2).sum(axis=1))

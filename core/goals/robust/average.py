"""An output's mean over the uncertain inputs, and the requirement that such means pass.

g(x) = Σ_j w_j f(x, u_j) is linear in f, so it is a Gaussian process too. Under an output warp, the
inverse warp is linearised over ±σ. Source: Janusevskis and Le Riche (2013).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import stdtr

from limen_core.arrays import TINY, Array
from limen_core.goals.random_set import Coverage
from limen_core.goals.robust.functionals import Functionals
from limen_core.goals.robust.limit_state import signed_distance
from limen_core.goals.robust.outcomes import Outcomes, Sampler
from limen_core.goals.robust.requirement import Choice, Margin, Requirement, Verdicts, by_values
from limen_core.posterior.excursion import Excursion
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.partition import Partition
from limen_core.problem.uncertainty import Uncertainty

_TERMS = 16  # J: outcomes for the model's error, which is smoother in u than the output is
_OUTCOMES = 64, 4096  # the fewest and the most for one design
_POINTS = 2**18  # that a pass over few designs may take
_REPLICATES = 4  # parts of the outcomes, whose spread gives the integral's error
_DEGREES_OF_FREEDOM = 4  # the kernel and its parameters are estimates too
_CRASH_SHARE = 0.01  # of a design's runs, past which its mean is not known


@dataclass(frozen=True)
class Average:
    """One model's mean of its output over the outcomes. Methods take m designs."""

    model: Excursion
    uncertainty: Uncertainty
    outcomes: Outcomes

    def values(self, designs: Array) -> Array:
        """At each outcome, (m, N)."""
        points = self.uncertainty.points(self.uncertainty.runs(designs, self.outcomes.z))
        return self.model.model.mean(points).reshape(len(designs), len(self.outcomes.z))

    def mean(self, designs: Array) -> Array:
        return np.asarray(self.values(designs) @ self.outcomes.weights)

    def linearised(self, designs: Array) -> Functionals:
        runs = self.uncertainty.runs(designs, self.outcomes.z[:_TERMS])
        kriging, inverse = self.model.kriging, self.model.model.warp.inverse
        at = kriging.project(self.uncertainty.points(runs))
        sd = np.sqrt(at.variance) + 1e-6 * kriging.samples.span
        slopes = (inverse(at.mean + sd) - inverse(at.mean - sd)) / (2 * sd)
        coefficients = self.model.sd_factor * slopes.reshape(runs.shape[:2]) / runs.shape[1]
        return Functionals(kriging, np.arange(len(designs)), runs, at, coefficients)

    def moments(self, designs: Array) -> Array:
        """The mean, and its σ from the model and from the integral together, (2, m)."""
        values = self.values(designs)
        parts = [part.mean(axis=1) for part in np.array_split(values, _REPLICATES, axis=1)]
        integral = np.var(parts, axis=0) / (_REPLICATES - 1) * (self.outcomes.error_factor > 0)
        variance = self.linearised(designs).variance + integral
        return np.array([values @ self.outcomes.weights, np.sqrt(variance) + TINY])


@dataclass(frozen=True)
class MeanPosterior:
    """The posterior of an output's mean at m designs: a mixture of c Student's laws."""

    weights: Array  # (c,)
    means: Array  # (c, m)
    sds: Array  # (c, m)

    @classmethod
    def of(
        cls, output: OutputPosterior, uncertainty: Uncertainty, designs: Array, rng: Generator
    ) -> Self:
        count = int(np.clip(2 ** int(np.log2(1 + _POINTS / max(len(designs), 1))), *_OUTCOMES))
        outcomes = Sampler(uncertainty).draw(count, rng)
        weights, models = zip(*by_values(output), strict=True)
        averages = (Average(model, uncertainty, outcomes) for model in models)
        blocks, none = outcomes.blocks(designs), np.empty((2, 0))
        moments = [np.hstack([none, *map(average.moments, blocks)]) for average in averages]
        return cls(np.array(weights), *np.stack(moments, axis=1))

    @property
    def mean(self) -> Array:
        return np.asarray(self.weights @ self.means)

    @property
    def sd(self) -> Array:
        return np.asarray(np.sqrt(self.weights @ (self.sds**2 + (self.means - self.mean) ** 2)))

    def passing(self, partition: Partition) -> Array:
        edges = np.r_[-np.inf, partition.thresholds, np.inf][:, None, None]
        segments = np.diff(stdtr(_DEGREES_OF_FREEDOM, (edges - self.means) / self.sds), axis=0)
        return np.asarray((self.weights @ segments[partition.passes].sum(axis=0)).clip(0, 1))


@dataclass(frozen=True)
class Means(Requirement):
    """The outputs' means over the uncertain inputs meet the event's conditions."""

    def verdicts(self, posterior: Posterior, designs: Array, rng: Generator) -> Verdicts:
        each = [
            MeanPosterior.of(output, self.uncertainty, designs, rng).passing(output.partition)
            for output in posterior.outputs
        ]
        share, at_all = crash_shares(posterior, self.uncertainty, designs, rng)
        coverage = Coverage(self.event.combine(each), at_all, self.crash_side)
        return Verdicts(coverage.inside, coverage.surely_inside, coverage.possibly_inside, share)

    def margin(
        self, posterior: Posterior, choose: Choice, near: Array, effort: int, rng: Generator
    ) -> Margin:
        outcomes = Sampler(self.uncertainty).draw(effort * _OUTCOMES[0], rng)
        models = (choose(by_values(output)) for output in posterior.outputs)
        averages = [Average(model, self.uncertainty, outcomes) for model in models]
        pilots = self.uncertainty.designs.sample(16, rng)
        units = [average.values(pilots).std() + TINY**0.5 for average in averages]
        return _MeanMargin(averages, np.array(units), self.event.needs_all)


def crash_shares(
    posterior: Posterior, uncertainty: Uncertainty, designs: Array, rng: Generator
) -> Array:
    """The share of each design's runs that crash, and the probability that any do, (2, m)."""
    if not (posterior.crashes and len(designs)):
        return np.zeros((2, len(designs)))
    outcomes, found = Sampler(uncertainty).draw(2 * _OUTCOMES[0], rng), []
    for block in outcomes.blocks(designs):
        runs = uncertainty.runs(block, outcomes.z)
        p = np.exp(posterior.crashes.coverage(uncertainty.points(runs)).log).reshape(runs.shape[:2])
        found.append([p @ outcomes.weights, np.quantile(p, 1 - _CRASH_SHARE, axis=1)])
    return np.hstack(found)


@dataclass(frozen=True)
class _MeanMargin(Margin):
    averages: list[Average]
    units: Array  # of each output
    needs_all: bool

    def at(self, designs: Array, shifts: Array) -> Array:
        terms = self._terms(designs, shifts[:, None])
        return np.asarray(terms.min(axis=0) if self.needs_all else terms.max(axis=0))

    def linearised(self, designs: Array, shifts: Array, rng: Generator) -> list[Functionals]:
        terms, found = self._terms(designs, shifts[None])[:, 0], []
        deciding = terms.argmin(axis=0) if self.needs_all else terms.argmax(axis=0)
        for k in np.unique(deciding):
            average, rows = self.averages[k], np.flatnonzero(deciding == k)
            slopes = signed_distance(average.model.partition, average.mean(designs[rows]))[1]
            sums = average.linearised(designs[rows])
            coefficients = sums.coefficients * slopes[:, None] / self.units[k]
            found.append(replace(sums, rows=rows, coefficients=coefficients))
        return found

    def _terms(self, designs: Array, shifts: Array) -> Array:
        """(outputs, k, m), for `shifts` (k, 1) or (1, m)."""
        terms = []
        for average in self.averages:
            distance = signed_distance(average.model.partition, average.mean(designs))[0]
            sd = np.sqrt(average.linearised(designs).variance) if shifts.any() else 0.0
            terms.append(distance + shifts * sd)
        return np.asarray(np.array(terms) / self.units[:, None, None])

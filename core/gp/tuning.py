"""Tunes one structure's hyperparameters, to a local maximum of their posterior."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple, Self, cast

import numpy as np

from limen_core.arrays import Array
from limen_core.gp.descent import NOISE_COST, descend, split_normal
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.gp.likelihood import Gradient, negative_log_likelihood
from limen_core.gp.propagation import Propagation
from limen_core.gp.structures import Structure
from limen_core.gp.system import smallest_nugget
from limen_core.gp.trend import variance_prior
from limen_core.gp.warps import OutputWarp
from limen_core.problem.samples import Samples
from limen_core.progress import Progress, ignore

_USUAL_LENGTH_SCALE = 0.35  # the prior's mode, times √d as distances in the unit cube are
_FIRST_NUGGET = 1e-3  # large enough that the likelihood can tell which way the noise lies
_WARP_SD = 1.3  # of an output warp's strength, which can span more decades than an input's
_LOG_BOUND = 7.0  # a thousandfold either way, which only keeps the arithmetic finite
_ROUNDS = 2  # of finding the sites of bounded results, and tuning to them
# L-BFGS-B stops once predictions would no longer change.
_STOP: Any = {"ftol": 2e-4, "gtol": 0.025, "maxfun": 100, "maxls": 6}
# A sharp change makes a narrow valley, along which progress is slow at first.
_STOP_WITH_CHANGES: Any = _STOP | {"ftol": 2e-5, "maxfun": 120, "maxls": 8}


@dataclass(frozen=True)
class Candidate:
    """A structure with values for its hyperparameters, before or after tuning.

    `cost` is the negative log posterior of the values in their own unit, so it compares between
    structures and warps that were tuned on the same samples.
    """

    structure: Structure
    hyperparameters: Hyperparameters
    warp: OutputWarp
    cost: float = math.inf

    @classmethod
    def start(cls, structure: Structure, dimension: int, ridge: Array | None = None) -> Self:
        """At the prior's mode."""
        size = dimension + structure.ridge
        prior = Hyperparameters(
            structure.kernel,
            np.full(size, _USUAL_LENGTH_SCALE * np.sqrt(size)),
            _FIRST_NUGGET,
            structure.trend,
            np.exp(variance_prior(structure.trend, size).mean),
            np.zeros(size) if structure.input_warps else None,
            ridge,
        )
        return cls(structure, prior, OutputWarp(structure.output_warp))

    def having(self, **hyperparameters: Any) -> Self:
        return replace(self, hyperparameters=replace(self.hyperparameters, **hyperparameters))

    def condition(self, samples: Samples) -> Kriging:
        """The posterior of the warped output."""
        warped = self.warp.apply(samples)
        if warped.bounds is None:
            return Kriging.condition(warped, self.hyperparameters)
        return Propagation.of(warped, self.hyperparameters).kriging

    def tuned(
        self, samples: Samples, threshold: float | None = None, progress: Progress = ignore
    ) -> Self:
        """The local optimum from here. A log warp's strength is tuned with the rest."""
        if self.warp.base.form != samples.output.scale.form:
            fresh = self.having(variance=None)  # which was in another unit
            warp = OutputWarp(base=samples.output.scale)
            return replace(fresh, warp=warp).tuned(samples, threshold, progress)
        if samples.bounds is not None:
            return self._tuned_to_bounds(samples, threshold, progress)
        warp = replace(self.warp, form=self.structure.output_warp).over(samples, threshold)
        start = replace(self, warp=warp).having(variance=None)
        if not (np.ptp(samples.values) or samples.scatter.any() or (samples.noise > 0).any()):
            return replace(start.having(nugget=smallest_nugget(len(samples))), cost=0.0)

        # The objective sees values that span [0, 1], and applies a log warp itself.
        strength = warp.strength if warp.form == "log" else None
        fixed = warp if strength is None else OutputWarp(base=warp.base)
        given = fixed.apply(samples)
        unit = given.span**2 if strength is None else 1.0
        log_jacobian = samples.jacobian_weights @ np.log(fixed.slope(samples.values) / given.span)
        if samples.declared.any():
            variance = replace(self, warp=warp).condition(samples).variance
            start = start.having(variance=variance / unit)

        objective = Objective(given.standardised(), start.hyperparameters, strength)
        cost, theta = objective.minimise(progress)
        prior, strength = objective.decode(theta)
        prior = replace(prior, variance=prior.variance and prior.variance * unit)
        warp = replace(warp, strength=strength or 0.0)
        return type(self)(self.structure, prior, warp, cost - log_jacobian)

    def _tuned_to_bounds(
        self, samples: Samples, threshold: float | None, progress: Progress
    ) -> Self:
        """The measured results set the warp. Then the sites and the rest are found in turn."""
        measured, warp = samples.measured, OutputWarp(base=samples.output.scale)
        if self.structure.output_warp != "identity" and len(measured) > samples.dimension + 2:
            warp = self.tuned(measured, threshold, progress).warp
        warped, prior = warp.apply(samples), self.hyperparameters
        if (warp.form, warp.base.form) != (self.warp.form, self.warp.base.form):
            prior = replace(prior, variance=None)
        for rounds_left in range(_ROUNDS, -1, -1):
            if samples.output.is_two_valued:  # which says nothing of the size of f
                prior = replace(prior, variance=warped.span**2 / prior.amplitude)
            found = Propagation.of(warped, prior)
            # The evidence holds only at the hyperparameters that the sites were found with.
            cost, prior = _fitted_to_sites(found.kriging, progress, tune=rounds_left > 0)
        log_slopes = np.log(warp.slope(samples.values))
        log_jacobian = samples.counts @ (log_slopes * ~samples.bounded) - log_slopes.mean()
        return type(self)(self.structure, prior, warp, cost - found.log_normaliser - log_jacobian)


def _fitted_to_sites(
    kriging: Kriging, progress: Progress, tune: bool
) -> tuple[float, Hyperparameters]:
    """The cost and the hyperparameters, with the sites among the samples held fixed."""
    sites, unit = kriging.samples, kriging.samples.span**2
    start = replace(kriging.hyperparameters, variance=kriging.variance / unit)
    objective = Objective(sites.standardised(), start)
    theta = objective.first
    cost, theta = objective.minimise(progress) if tune else (objective(theta)[0], theta)
    prior, _ = objective.decode(theta)
    assert prior.variance
    cost += sites.jacobian_weights.sum() * np.log(sites.span)
    return cost, replace(prior, variance=prior.variance * unit)


class _Block(NamedTuple):
    """Parameters that share bounds and a prior, which is normal on each side of its mode."""

    start: Array | list[float]
    lower: float = -_LOG_BOUND
    upper: float = _LOG_BOUND
    mode: float = 0.0
    sd_below: float = 1.0
    sd_above: float = 1.0
    tilt: float = 0.0  # a cost in proportion to the parameter
    stride: float = 1.0  # how far the optimiser's first steps should go


class Objective:
    """The negative log posterior of θ, with its gradient, for samples that span [0, 1].

    θ holds the log length scales, the log nugget, the input warps, the trend's hyperparameters,
    log σ², the output's warp and the changes, in that order. Those that do not apply take no room.
    """

    def __init__(
        self, samples: Samples, start: Hyperparameters, output_warp: float | None = None
    ) -> None:
        self._samples, self._start = samples, start
        self._results = len(samples) + samples.repeats
        size, floor = len(start.length_scales), smallest_nugget(len(samples))
        self._trend = variance_prior(start.trend, size)
        usual, flat = np.log(_USUAL_LENGTH_SCALE * np.sqrt(size)), (0, np.inf, np.inf)
        nugget = np.log(max(start.nugget, floor))
        input_warps = np.empty(0) if start.input_warps is None else start.input_warps
        trend = self._trend.inverse @ (np.log(start.trend_variances) - self._trend.mean)
        output = [] if output_warp is None else [output_warp]
        blocks = [
            # A short length scale on few samples is the collapse to a flat predictor. A long one
            # only says that an input matters little, so the prior is wider on that side.
            _Block(np.log(start.length_scales), np.log(2e-3), np.log(1e3), usual, sd_above=2),
            # Noise must earn its place. The nugget has many decades to cross.
            _Block([nugget], np.log(floor), np.log(100), *flat, tilt=NOISE_COST, stride=2),
            _Block(input_warps),
            _Block(trend),
            _Block(np.log([start.variance] if start.variance else []), -40, 25, *flat),
            _Block(output, -2 * _LOG_BOUND, 2 * _LOG_BOUND, 0, _WARP_SD, _WARP_SD),
            _Block([p for change in start.changes for p in change.parameters], -60, 60, *flat),
        ]
        sizes = [len(block.start) for block in blocks]
        self._parts = list(starmap(slice, pairwise(accumulate(sizes, initial=0))))
        self.first: Array = np.concatenate([block.start for block in blocks])
        # The other fields, with one entry for each parameter.
        each = np.repeat(np.transpose([block[1:] for block in blocks]), sizes, axis=1)
        self._bounds, self._prior, self._strides = each[:2].T, tuple(each[2:-1]), each[-1]
        # With a short length scale, a kink's input would be a fresh wiggle for a sample or two.
        kinks = [
            k for k, c in enumerate(start.changes, size - len(start.changes)) if c.kind == "kink"
        ]
        self._bounds[kinks, 0] = np.log(0.3)
        # Each optional parameter costs ½, as it would in the evidence, so that structures compare.
        self._entry_cost = 0.5 * (len(input_warps) + len(trend) + len(output))

    def decode(self, theta: Array) -> tuple[Hyperparameters, float | None]:
        """The hyperparameters, and the strength of the output's warp."""
        scales, nugget, warps, trend, variance, output, rest = (theta[at] for at in self._parts)
        changes = []
        for change in self._start.changes:
            own, rest = np.split(rest, [change.surfaces.size + 1])
            changes.append(change.having(own))
        prior = Hyperparameters(
            self._start.kernel,
            np.exp(scales),
            math.exp(nugget[0]),
            self._start.trend,
            np.exp(self._trend.mean + self._trend.loadings @ trend),
            warps if len(warps) else None,
            self._start.ridge,
            math.exp(variance[0]) if len(variance) else None,
            changes,
        )
        return prior, float(output[0]) if len(output) else None

    def __call__(self, theta: Array) -> tuple[float, Array]:
        prior, output_warp = self.decode(theta)
        value, by = self._likelihood(prior, output_warp)
        if penalties := [change.penalty(self._samples.dimension) for change in prior.changes]:
            costs, slopes = zip(*penalties, strict=True)
            value, by = value + sum(costs), by._replace(changes=by.changes + np.concatenate(slopes))
        if prior.trend.degree:
            by = by._replace(trend_variances=by.trend_variances @ self._trend.loadings)
        cost, gradient = split_normal(theta, *self._prior)
        for part, by_part in zip(self._parts, by, strict=True):
            if part.start < part.stop:
                gradient[part] += cast(Array, by_part)
        return float(value + cost + self._entry_cost), gradient

    def _likelihood(self, prior: Hyperparameters, warp: float | None) -> tuple[float, Gradient]:
        return negative_log_likelihood(self._samples, prior, warp)

    def minimise(self, progress: Progress) -> tuple[float, Array]:
        stop = _STOP_WITH_CHANGES if self._start.changes else _STOP
        return descend(self, self.first, self._bounds, self._strides, self._results, stop, progress)

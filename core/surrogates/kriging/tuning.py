"""The search for Kriging's hyperparameters."""

import itertools
from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy.optimize import minimize

from core.arrays import Array
from core.progress import Progress, ignore, stage
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.likelihood import Cost, usual_length_scale
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.system import smallest_nugget
from core.surrogates.kriging.terms import Trend
from core.warps import Warp

_FIRST_NUGGET = 1e-3  # large enough that the likelihood can tell which way the noise lies
_NO_NUGGET = 1e-12
_EVALUATIONS = 100
_CLEARLY_WORSE = 5.0  # in log likelihood
_COMPARISON_SAMPLES = 300  # structures are compared on this many, and the best are polished
_KERNEL_SAMPLES = 120  # kernels alone take fewer
_POLISH_SAMPLES = (900, 2000)
_cost = itemgetter(0)
_USUAL_KERNELS = ("squared_exponential", "matern52", "matern32", "matern52_product")


def fit_kriging(samples: Samples, progress: Progress = ignore) -> Kriging:
    return Kriging.condition(samples, best_hyperparameters(samples, progress)[1])


def best_hyperparameters(
    samples: Samples, progress: Progress = ignore
) -> tuple[float, Hyperparameters]:
    """The least cost among the usual kernels, and its hyperparameters."""
    few = samples.thinned(max(_KERNEL_SAMPLES, 15 * samples.dimension, len(samples) // 5))
    few = few.thinned(comparison_size(samples))
    sizes = growing_sizes(samples) or [len(samples)] * (len(few) < len(samples))
    starts = cold_starts(samples.dimension)
    done = itertools.count()

    def run(subset: Samples, start: Hyperparameters) -> tuple[float, Hyperparameters]:
        report = stage(progress, next(done), len(starts) + 2 + len(sizes))
        return tune_with_warp(subset, start, Warp(), report, roughly=True)[:2]

    def from_scratch(kernel: str) -> tuple[float, Hyperparameters]:
        return run(few, starts[kernel])

    # Rougher kernels are tried only while roughness pays, or is not clearly worse.
    tuned = [from_scratch("squared_exponential"), from_scratch("matern52_product")]
    for kernel in ("matern52", "matern32"):
        if tuned[-1][0] < tuned[0][0] + _CLEARLY_WORSE:
            tuned.append(from_scratch(kernel))
    tuned.sort(key=_cost)
    # A smooth kernel may settle for calling fine detail noise.
    tuned += [
        run(few, interpolating(starts[found.kernel]))
        for cost, found in tuned[:2]
        if 1e-6 < found.nugget < 0.1 and cost < tuned[0][0] + _CLEARLY_WORSE
    ]
    best = min(tuned, key=_cost)
    for size in sizes:
        best = run(samples.thinned(size), best[1])
    return best


def comparison_size(samples: Samples) -> int:
    return max(_COMPARISON_SAMPLES, 15 * samples.dimension)


def growing_sizes(samples: Samples) -> list[int]:
    """The sizes of the subsets on which a first fit is polished, in turn."""
    last = min(len(samples), _POLISH_SAMPLES[-1])
    sizes = [size for size in _POLISH_SAMPLES if 1.5 * size < last] + [last]
    return [size for size in sizes if size > comparison_size(samples)]


def cold_start(
    kernel: str,
    dimension: int,
    trend: Trend = "constant",
    additive: bool = False,
    bent: bool = False,
) -> Hyperparameters:
    scales, bends = [usual_length_scale(dimension)] * dimension, [0.0] * dimension if bent else None
    return Hyperparameters(kernel, scales, _FIRST_NUGGET, trend, additive, bends)


def cold_starts(dimension: int) -> dict[str, Hyperparameters]:
    """One for each of the usual kernels."""
    return {kernel: cold_start(kernel, dimension) for kernel in _USUAL_KERNELS}


def interpolating(start: Hyperparameters) -> Hyperparameters:
    """The start that leads to fine detail where `start` would lead to noise."""
    shorter = [scale / 2 for scale in start.length_scales]
    return replace(start, length_scales=shorter, nugget=_NO_NUGGET)


def tune(
    samples: Samples, start: Hyperparameters, progress: Progress = ignore
) -> tuple[float, Hyperparameters]:
    """The cost at the local optimum from `start`, and that optimum. A last fit is a warm start.

    The cost is a negative log density of the values in their own unit, so it compares between
    structures, and between warps once each `Warp.log_jacobian` is subtracted.
    """
    return tune_with_warp(samples, start, Warp(), progress)[:2]


def tune_with_warp(
    samples: Samples,
    start: Hyperparameters,
    warp: Warp,
    progress: Progress = ignore,
    roughly: bool = False,
) -> tuple[float, Hyperparameters, Warp]:
    """As `tune`, for the warped samples, Jacobian included. A log warp's strength is tuned too.

    Tuning `roughly` stops once predictions would no longer change, which saves time.
    """
    if warp.form == "log" and np.ptp(samples.values):
        warp = Warp.log(samples, warp.strength)
        given, strength, unit = samples, warp.strength, 1.0
        offset = 0.0
    else:
        given, strength = warp.apply(samples), None
        unit, offset = given.span**2, -warp.log_jacobian(samples)
    if not (np.ptp(given.values) or given.scatter.any() or (given.noise > 0).any()):
        return 0.0, replace(start, nugget=smallest_nugget(len(given)), variance=None), warp
    variance = None
    if given.declared.any():
        variance = Kriging.condition(warp.apply(samples), start).variance / unit
    cost = Cost(given.standardised(), replace(start, variance=variance), strength)
    value, theta = _minimise(cost, len(given) + given.repeats, progress, roughly)
    tuned, strength = cost.decode(theta)
    return (
        value + offset + (len(given) + given.repeats - 1) * float(np.log(given.span)),
        replace(tuned, variance=tuned.variance and tuned.variance * unit),
        warp if strength is None else replace(warp, strength=strength),
    )


def _minimise(cost: Cost, results: float, progress: Progress, roughly: bool) -> tuple[float, Array]:
    evaluations = 0
    # L-BFGS-B's first step is the gradient itself, so the cost is scaled to keep it near 1.
    size = results / 4
    ftol, gtol = (2e-4, 0.025) if roughly else (1e-5, 0.03 / size)

    def scaled(theta: Array) -> tuple[float, Array]:
        nonlocal evaluations
        evaluations += 1
        progress(evaluations / (evaluations + 20))
        value, gradient = cost(theta * cost.strides)
        return value / size, gradient * cost.strides / size

    result = minimize(
        scaled,
        cost.first / cost.strides,
        jac=True,
        method="L-BFGS-B",
        bounds=cost.bounds / cost.strides[:, None],
        options={"maxfun": _EVALUATIONS, "maxls": 6, "ftol": ftol, "gtol": gtol},
    )
    return float(result.fun) * size, result.x * cost.strides

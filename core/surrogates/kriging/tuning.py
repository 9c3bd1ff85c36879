"""The search for Kriging's hyperparameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from core.arrays import Array
from core.progress import Progress, ignore, stage
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.likelihood import Cost, usual_length_scale
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.system import smallest_nugget
from core.surrogates.kriging.terms import Trend
from core.warps import Warp

_FIRST_NUGGET = 1e-3  # large enough that the likelihood can tell which way the noise lies
_EVALUATIONS = 100
_COMPARISON_SAMPLES = 300  # kernels are compared on this many, and the best is polished
_POLISH_SAMPLES = 2000


def fit_kriging(samples: Samples, progress: Progress = ignore) -> Kriging:
    few = samples.thinned(max(_COMPARISON_SAMPLES, 15 * samples.dimension))
    best = rank(few, cold_starts(samples.dimension), stage(progress, 0, 2))[0]
    if len(few) < len(samples):
        best = tune(samples.thinned(_POLISH_SAMPLES), best, stage(progress, 1, 2))[1]
    return Kriging.condition(samples, best)


def cold_starts(
    dimension: int, trend: Trend = "constant", additive: bool = False, bent: bool = False
) -> list[Hyperparameters]:
    """One for each kernel."""
    scales, bends = [usual_length_scale(dimension)] * dimension, [0.0] * dimension if bent else None
    return [
        Hyperparameters(name, scales, _FIRST_NUGGET, trend, additive, bends) for name in KERNELS
    ]


def rank(
    samples: Samples, starts: Sequence[Hyperparameters], progress: Progress = ignore
) -> list[Hyperparameters]:
    """Each structure's best hyperparameters from `starts`, the most probable structure first."""
    tuned = [
        tune(samples, start, stage(progress, index, len(starts)))
        for index, start in enumerate(starts)
    ]
    best: dict[object, Hyperparameters] = {}
    for _, hyperparameters in sorted(tuned, key=lambda result: result[0]):
        best.setdefault(hyperparameters.structure, hyperparameters)
    return list(best.values())


def tune(
    samples: Samples, start: Hyperparameters, progress: Progress = ignore
) -> tuple[float, Hyperparameters]:
    """The cost at the local optimum from `start`, and that optimum. A last fit is a warm start.

    The cost is a negative log density of the values in their own unit, so it compares between
    structures, and between warps once each `Warp.log_jacobian` is subtracted.
    """
    return tune_with_warp(samples, start, Warp(), progress)[:2]


def tune_with_warp(
    samples: Samples, start: Hyperparameters, warp: Warp, progress: Progress = ignore
) -> tuple[float, Hyperparameters, Warp]:
    """As `tune`, for the warped samples, Jacobian included. A log warp's strength is tuned too."""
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
    value, theta = _minimise(cost, len(given) + given.repeats, progress)
    tuned, strength = cost.decode(theta)
    return (
        value + offset + (len(given) + given.repeats - 1) * float(np.log(given.span)),
        replace(tuned, variance=tuned.variance and tuned.variance * unit),
        warp if strength is None else replace(warp, strength=strength),
    )


def _minimise(cost: Cost, results: float, progress: Progress) -> tuple[float, Array]:
    evaluations = 0
    # L-BFGS-B's first step is the gradient itself, so the cost is scaled to keep it near 1.
    size = results / 4

    def scaled(theta: Array) -> tuple[float, Array]:
        nonlocal evaluations
        evaluations += 1
        progress(evaluations / (evaluations + 20))
        value, gradient = cost(theta)
        return value / size, gradient / size

    result = minimize(
        scaled,
        cost.first,
        jac=True,
        method="L-BFGS-B",
        bounds=cost.bounds,
        options={"maxfun": _EVALUATIONS, "maxls": 6, "ftol": 1e-5, "gtol": 0.03 / size},
    )
    return float(result.fun) * size, result.x

"""The components that an ensemble can blend, and how they are fitted together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.arrays import Array
from core.progress import Progress, ignore, stage
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.tuning import (
    best_hyperparameters,
    cold_start,
    comparison_size,
    growing_sizes,
    interpolating,
    tune_with_warp,
)
from core.surrogates.kriging.warped import WarpedKriging, along
from core.surrogates.polynomial import Quadratic
from core.surrogates.rbf import RadialBasis
from core.surrogates.sparse_polynomial import SparsePolynomial
from core.surrogates.surrogate import Surrogate
from core.surrogates.svr import SupportVectors
from core.warps import Warp


@dataclass(frozen=True)
class Recipe:
    """A structure for Kriging, and where its tuning starts."""

    kernel: str
    additive: bool = False
    warped: bool = False  # bends each input and the output
    ridge: bool = False  # adds the direction of steepest change as an input
    # On few samples, noise and fine detail are rival optima, so some members start from each.
    exact: bool = False

    def start(self, dimension: int) -> Hyperparameters:
        start = cold_start(self.kernel, dimension, additive=self.additive, bent=self.warped)
        return interpolating(start) if self.exact else start


_RECIPES = {
    "kriging_flexible": Recipe("rational_quadratic", additive=True, warped=True),
    "kriging_additive": Recipe("squared_exponential", additive=True),
    "kriging_warped": Recipe("matern52", warped=True),
    "kriging_product": Recipe("matern52_product", warped=True, exact=True),
    "kriging_smooth": Recipe("squared_exponential", exact=True),
    "kriging_rough": Recipe("matern32", exact=True),
    "kriging_ridge": Recipe("rational_quadratic", additive=True, ridge=True),
}
_OTHERS: dict[str, Callable[[Samples], Surrogate]] = {
    "prs": Quadratic.fit,
    "rbf": RadialBasis.fit,
    "svr": SupportVectors.fit,
    "sparse_polynomial": SparsePolynomial.fit,
}

PUBLISHED_POOL = ("prs", "rbf", "kriging")
AUTO_POOL = (*_RECIPES, "sparse_polynomial")
COMPONENTS = ("kriging", *_OTHERS, *_RECIPES)

# Given the samples and their members, names those that deserve more samples.
Shortlist = Callable[[Samples, dict[str, Surrogate]], Sequence[str]]


def fit_members(
    samples: Samples,
    names: Sequence[str],
    progress: Progress = ignore,
    shortlist: Shortlist | None = None,
) -> dict[str, Surrogate]:
    """Members are tuned on growing subsets. With a `shortlist`, only the best go on to the next."""
    sizes = [comparison_size(samples), *growing_sizes(samples)]
    members: dict[str, Surrogate] = {}
    for level, size in enumerate(sizes):
        subset, last = samples.thinned(size), level == len(sizes) - 1
        seen = samples if last else subset
        for index, name in enumerate(names):
            report = stage(stage(progress, level, len(sizes)), index, len(names))
            report(0)
            if name in _RECIPES:
                members[name] = _refine(name, members, subset, seen, report)
            elif name == "kriging" and (last or shortlist):
                members[name] = plain_kriging(seen, report)
            elif last or shortlist:
                members[name] = _OTHERS[name](seen)
        if shortlist and not last:
            names = shortlist(subset, members)
            members = {name: members[name] for name in names}
    return {name: members[name] for name in names}


def plain_kriging(samples: Samples, progress: Progress = ignore) -> WarpedKriging:
    """Plain Kriging, with the most probable kernel."""
    cost, hyperparameters = best_hyperparameters(samples, progress)
    return WarpedKriging.condition(samples, hyperparameters, Warp(), cost=cost)


def _refine(
    name: str, members: dict[str, Surrogate], subset: Samples, samples: Samples, progress: Progress
) -> WarpedKriging:
    """Tunes on `subset`, from any earlier fit among `members`, and conditions on `samples`."""
    recipe, earlier = _RECIPES[name], members.get(name)
    if isinstance(earlier, WarpedKriging):
        start, warp, direction = earlier.kriging.hyperparameters, earlier.warp, earlier.direction
        if direction is not None:
            direction = earlier.steepest_direction()
    else:
        direction = _first_direction(subset, members) if recipe.ridge else None
        start = recipe.start(subset.dimension + recipe.ridge)
        warp = Warp.tunable(samples) if recipe.warped else Warp()
    cost, tuned, warp = tune_with_warp(
        along(subset, direction), start, warp, progress, roughly=True
    )
    return WarpedKriging.condition(samples, tuned, warp, direction, cost).doubting()


def _first_direction(samples: Samples, others: dict[str, Surrogate]) -> Array:
    pilots = [member for member in others.values() if isinstance(member, WarpedKriging)]
    pilot = min(pilots, key=lambda pilot: pilot.cost) if pilots else plain_kriging(samples)
    return pilot.steepest_direction()

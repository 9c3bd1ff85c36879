"""Finds where a response jumps or bends, and how sure those surfaces are.

Adding terms F with standard normal coefficients to a fitted Kriging changes its cost by

    ½ log |A| + ½ (n − 1) log(1 − cᵀA⁻¹c / misfit),   A = I + FᵀP F,   c = Fᵀα

in the symbols of `system`. That screens hundreds of planes at once. Only the best are then tuned.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from limen_core.arrays import Array
from limen_core.constants import DECISIVE
from limen_core.gp.changes import USUAL_SHARPNESS, Change, Kind, basis
from limen_core.gp.kriging import Kriging
from limen_core.gp.tuning import Candidate
from limen_core.problem.samples import Samples

MOST_SURFACES = 4
_PLANES, _LEADERS, _NEIGHBOURS = 400, 6, 20  # drawn at random, then moved by clouds around each
_CLOUD_SIZES = 0.3, 0.2, 0.1, 0.1, 0.05
_PROMISING = 3.0  # a fall in cost at screening. Tuning usually gains several times more.

# From M planes' values at the samples (M, n) to the terms that each would add, (M, n, terms).
Terms = Callable[[Array], Array]


def extensions(candidate: Candidate, samples: Samples) -> Iterator[Candidate]:
    """The candidate with one more surface, in each way that the samples hint at. None is tuned."""
    changes, terms = candidate.hyperparameters.changes, basis(samples.points)
    surfaces = sum(len(change.surfaces) for change in changes)
    # Each needs samples enough for itself and a plane beyond it, and to spare.
    if surfaces >= MOST_SURFACES or len(samples) < (surfaces + 1) * (2 * samples.dimension + 7):
        return
    kriging, linear = candidate.condition(samples), terms[:, : samples.dimension + 1]

    def step(t: Array) -> Array:
        return np.asarray(np.tanh(2 * USUAL_SHARPNESS * t)[..., None] * linear / 2)

    def kink(height: Array | float) -> Terms:
        return lambda t: 2 * np.maximum(t - height, 0)[..., None]

    kinds: dict[Kind, Terms] = {"step": step, "kink": kink(0)}
    for kind, added in kinds.items():
        if (plane := _best_plane(kriging, added, free_slope=False)) is not None:
            new = Change(kind, USUAL_SHARPNESS, plane)
            scales = np.append(1.5 * candidate.hyperparameters.length_scales, 1)
            yield candidate.having(changes=[*changes, new], length_scales=scales, nugget=1e-3)
    for k, change in enumerate(changes):
        if change.kind == "kink":
            plane = _best_plane(kriging, kink(change.value(terms)), free_slope=True)
            if plane is not None:
                grown = Change("kink", USUAL_SHARPNESS, np.vstack([change.surfaces, plane]))
                others = changes[:k], changes[k + 1 :]
                yield candidate.having(changes=[*others[0], grown, *others[1]], nugget=1e-3)


def with_uncertain_surfaces(candidate: Candidate, samples: Samples) -> Candidate:
    """Laplace's approximation around freshly tuned surfaces, in the posterior and in the cost."""
    if not candidate.hyperparameters.changes:
        return candidate
    kriging, terms = candidate.condition(samples), basis(samples.points)
    precision, changes = _precision(kriging), kriging.hyperparameters.changes
    if not all(_is_credible(kriging, k, terms) for k, c in enumerate(changes) if c.kind == "step"):
        return replace(candidate, cost=np.inf)
    changes = [replace(c, effect=_effect(kriging, k, terms)) for k, c in enumerate(changes)]
    starts = np.cumsum([0, *(change.surfaces.size for change in changes)])
    for _ in range(3):  # a step's features and its spread depend on each other
        features = np.hstack([change.features(terms) for change in changes])
        curvatures, axes = np.linalg.eigh(features.T @ precision @ features)
        curvatures = 1 + curvatures.clip(min=0)
        for k, change in enumerate(changes):
            if change.kind == "step":
                rows = axes[starts[k] : starts[k + 1]] / np.sqrt(curvatures)
                changes[k] = replace(change, spread=qr(rows.T, mode="economic")[1].T)
    # Each change also pays for its kind, its sharpness, and having been the best of many.
    cost = candidate.cost + np.log(curvatures).sum() / 2 + DECISIVE / 2 * len(changes)
    return replace(candidate.having(changes=changes), cost=float(cost))


def _is_credible(kriging: Kriging, index: int, terms: Array) -> bool:
    """Whether a step is more than a way to fit a sample or two exactly.

    It must have several on each side, and must not plunge or soar unseen between them.
    """
    prior, samples = kriging.hyperparameters, kriging.samples
    offsets, few = terms @ prior.changes[index].surfaces[0], samples.dimension + 2
    if min((offsets < 0).sum(), (offsets > 0).sum()) < few:
        return False
    scaled, near = prior.scaled(samples.points), np.argsort(np.abs(offsets))[: 2 * few]
    halfway, seen = scaled[near], samples.values[near]
    halfway[:, index - len(prior.changes)] = 0
    middle = np.median(kriging.level + prior.correlation(halfway, scaled) @ kriging.alpha)
    return bool(seen.min() - np.ptp(seen) <= middle <= seen.max() + np.ptp(seen))


def _effect(kriging: Kriging, index: int, terms: Array) -> float:
    """The root mean square of ∂f/∂h over σ, at the samples that the change acts on."""
    prior, change = kriging.hyperparameters, kriging.hyperparameters.changes[index]
    column, shift = len(prior.length_scales) - len(prior.changes) + index, 0.01
    scaled = prior.scaled(kriging.samples.points)
    offset = shift * np.eye(scaled.shape[1])[column] / prior.length_scales[column]
    rise = np.subtract(*(prior.correlation(scaled + s * offset, scaled) for s in (1, -1)))
    slopes, weights = rise @ kriging.alpha / (2 * shift), np.ones(len(terms))
    if change.kind == "step":
        weights = 1 / (1 + (USUAL_SHARPNESS * terms @ change.surfaces[0]) ** 2)
    return float(np.sqrt(np.average(slopes**2, weights=weights) / kriging.variance))


def _precision(kriging: Kriging) -> Array:
    lower = kriging.system.precision()
    return np.asarray(lower + np.tril(lower, -1).T)


def _best_plane(kriging: Kriging, added: Terms, free_slope: bool) -> Array | None:
    """Its θ, (1, terms), if it is promising. The same samples always give the same plane."""
    terms, (count, dimension) = basis(kriging.samples.points), kriging.samples.points.shape
    rng, precision = np.random.default_rng(0), _precision(kriging)
    linear = terms[:, : dimension + 1]
    size = kriging.samples.span / np.sqrt(kriging.variance) / 2  # of a term, in units of σ

    def gains(planes: Array) -> Array:
        if not free_slope:
            planes /= np.linalg.norm(planes[:, 1:], axis=1, keepdims=True)
        features = size * added(planes @ linear.T)
        transposed = features.transpose(0, 2, 1)
        matrices = transposed @ precision @ features + np.eye(features.shape[2])
        pulls = transposed @ kriging.alpha
        explained = np.vecdot(pulls, np.linalg.solve(matrices, pulls[..., None])[..., 0])
        left = (1 - explained / (kriging.variance * (count - 1))).clip(min=1e-6)
        return np.asarray(-((count - 1) * np.log(left) + np.linalg.slogdet(matrices)[1]) / 2)

    # Most normals lean on a few inputs, and each plane passes between two samples.
    normals = rng.standard_normal((_PLANES, dimension)) * rng.random((_PLANES, dimension)) ** 2
    normals /= np.sqrt(kriging.hyperparameters.length_scales[:dimension])
    normals *= rng.lognormal(0, 0.5, (_PLANES, 1)) / np.linalg.norm(normals, axis=1, keepdims=True)
    through = linear[rng.integers(count, size=(2, _PLANES)), 1:].mean(axis=0)
    planes = np.column_stack([-np.vecdot(normals, through), normals])
    values = gains(planes)
    top = np.argsort(-values, kind="stable")[:_LEADERS]
    planes, values = planes[top], values[top]
    for cloud in _CLOUD_SIZES:
        shifts = rng.standard_normal((_LEADERS, _NEIGHBOURS, dimension + 1))
        tried = planes[:, None] + cloud * shifts * np.r_[0.3, np.full(dimension, dimension**-0.5)]
        found = gains(tried.reshape(-1, dimension + 1)).reshape(_LEADERS, _NEIGHBOURS)
        better = found.max(axis=1) > values
        planes[better] = tried[np.arange(_LEADERS), found.argmax(axis=1)][better]
        values = np.maximum(values, found.max(axis=1))
    if not values.max() > _PROMISING:
        return None
    return np.pad(planes[values.argmax()], (0, terms.shape[1] - dimension - 1))[None]

"""Steps from each version of the archive to the next. They map records to records.

Version 1 named records after Python classes, and stored the recipes for some numbers. Those recipes
are worked out here as that version did, so never change them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from limen_app.storage.archive.records import Record, converted
from limen_core.arrays import Array
from limen_core.ensembles.weights import PUBLISHED

Fields = dict[str, Any]

_RENAMED = {
    "CrashRegion": "crash_region",
    "Quadratic": "quadratic",
    "RadialBasis": "radial_basis",
    "Residuals": "residuals",
    "Scores": "scores",
    "SparsePolynomial": "sparse_polynomial",
    "SupportVectors": "support_vectors",
}
_LINEAR = Record("scale", {"form": "linear", "centre": 0.0, "width": 1.0})
_EXACT = Record(
    "output",
    {"floor": -np.inf, "ceiling": np.inf, "step": 0.0, "origin": 0.0, "least": -np.inf}
    | {"scale": _LINEAR, "finds_scale": False, "finds_placeholders": False, "known": None},
)
_SIGNS = Record(
    "output", _EXACT.fields | {"floor": -1.0, "ceiling": 1.0, "step": 2.0, "origin": -1.0}
)


def _from_version_1(root: Any) -> Any:
    if isinstance(root, list):
        return None  # a warm start, which the next ask makes afresh
    root = converted(root, _record_from_version_1)
    return {"model": root.pop("ensemble"), **root} if isinstance(root, dict) else root


def _record_from_version_1(kind: str, old: Fields) -> Record:
    match kind:
        case "Samples":
            return Record("samples", old | {"bounds": None, "output": _EXACT})
        case "Warp":
            return Record("warp", old | {"base": _LINEAR})
        case "Hyperparameters":
            return _hyperparameters(old)
        case "Kriging":
            return Record("kriging", old | {"level": old["trend"], "new_noise": None})
        case "SideKriging":
            signs = Record("samples", old["samples"].fields | {"output": _SIGNS})
            fields: Fields = {"samples": signs, "level": old["trend"], "new_noise": 1e-5}
            return Record("kriging", old | fields)
        case "WarpedKriging" | "Response":
            latent = _with_ridge(old["kriging"], old.get("direction"))
            fields = {"latent": latent, "warp": old["warp"], "overshoot": old.get("doubt", 0.0)}
            return Record("warped_kriging", fields)
        case "Weighting" | "AdaptiveWeighting":
            return _weights(old)
        case "Ensemble":
            return Record("model", old | {"weights": old["weighting"], "output": _EXACT})
        case "ExcursionModel" | "OptimumModel":
            return _posterior(old)
    return Record(_RENAMED.get(kind, kind), old)


def _hyperparameters(old: Fields) -> Record:
    degree = 16 if old["additive"] else ("constant", "linear", "quadratic").index(old["trend"])
    pairs = old["trend"] == "quadratic"
    variances = _term_variances(len(old["length_scales"]), degree, pairs, old["term_weights"])
    changed: Fields = {
        "length_scales": np.array(old["length_scales"], dtype=float),
        "trend": Record("trend", {"degree": degree, "pairs": pairs}),
        "trend_variances": variances if degree else np.empty(0),
        "input_warps": old["bends"] and np.array(old["bends"], dtype=float),
        "ridge": None,
        "changes": [],
    }
    return Record("hyperparameters", old | changed)


def _term_variances(size: int, degree: int, pairs: bool, weights: list[float] | None) -> Array:
    axes, (first, second) = np.eye(size), np.triu_indices(size * pairs, 1)
    inputs = np.vstack([np.repeat(axes, degree, axis=0), axes[first] + axes[second]])
    steps, is_pair = np.r_[np.tile(np.arange(degree), size), 0 * first], inputs.sum(axis=1) - 1
    columns = [np.full(len(inputs), 5.0), 2.0 * inputs]
    columns += [1.5 * steps] * (degree > 1) + [0.7 * steps[:, None] * inputs] * (degree > 2)
    loadings = np.column_stack(columns + [4.0 * is_pair] * bool(len(first)))
    tuned = loadings @ weights if weights else 0
    return np.asarray(np.exp(-1.0 - 1.5 * steps - 2.0 * is_pair + tuned))


def _with_ridge(kriging: Record, direction: Array | None) -> Record:
    """The position along the ridge was the samples' last column."""
    if direction is None:
        return kriging
    samples, prior = (kriging.fields[name].fields for name in ("samples", "hyperparameters"))
    changed = {
        "samples": Record("samples", samples | {"points": samples["points"][:, :-1]}),
        "hyperparameters": Record("hyperparameters", prior | {"ridge": direction}),
    }
    return Record("kriging", kriging.fields | changed)


def _weights(old: Fields) -> Record:
    sizes = np.abs(old["errors"])
    winners = sizes == sizes.min(axis=1, keepdims=True)
    votes = winners / winners.sum(axis=1, keepdims=True)
    overall: Array | None
    if old["rule"] == "auto":
        overall, local_share = _weights_of_auto(old), old["trust"]
        votes = overall * (votes + 1e-3)
    else:
        rule, local_share = PUBLISHED[old["rule"]]
        overall = rule(old["errors"], lambda losses: losses.sum(axis=0)) if rule else None
    axes, votes = map(np.ascontiguousarray, (old["sample_points"].T, votes.T))
    fields = {"overall": overall, "local_share": local_share, "axes": axes, "votes": votes}
    return Record("weights", fields)


def _weights_of_auto(old: Fields) -> Array:
    errors, costs = old["errors"], old["costs"]
    totals = np.abs(errors).sum(axis=0) * old["optimism"]
    weights: Array = softmax(-old["sharpness"] * np.log(np.maximum(totals, 1e-300)))
    if (kriging := ~np.isnan(costs)).any():
        squares = ((errors[:, kriging] / (np.abs(errors).max() or 1.0)) ** 2).sum(axis=0)
        evidence = softmax(np.where(squares > 9 * squares.min(), -np.inf, -costs[kriging] / 2))
        weights[kriging] = (weights[kriging] + weights[kriging].sum() * evidence) / 2
    return weights


def _posterior(old: Fields) -> Record:
    partitions = _partitions(old["event"].fields) if "event" in old else [(np.empty(0), [True])]
    each = zip(old["responses"], partitions, old.get("sides", [None]), strict=True)
    outputs = [
        {
            "components": [response],
            "weights": np.ones(1),
            "partition": Record("partition", {"thresholds": cuts, "passes": np.array(passes)}),
            "sides": sides and sides.fields["latent"],
            "heavy_tails": False,
        }
        for response, (cuts, passes), sides in each
    ]
    records = [Record("output_posterior", fields) for fields in outputs]
    return Record("posterior", {"outputs": records, "crashes": old["crashes"]})


def _partitions(event: Fields) -> list[tuple[Array, list[bool]]]:
    conditions, found = [condition.fields for condition in event["conditions"]], []
    combine = all if event["needs_all"] else any
    for output in sorted({condition["output"] for condition in conditions}):
        bounds = [(c["lower"], c["upper"]) for c in conditions if c["output"] == output]
        cuts = np.setdiff1d(bounds, [-np.inf, np.inf])
        passes = [combine(low < end <= high for low, high in bounds) for end in [*cuts, np.inf]]
        found.append((cuts, passes))
    return found


# By the version that each step reads.
UPGRADES: dict[int, Callable[[Any], Any]] = {1: _from_version_1}

"""Training on runs of one or several levels of fidelity."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from limen_core.arrays import Array
from limen_core.fidelity.candidates import candidates_above
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.model import Model
from limen_core.problem.outputs import UNDECLARED, Output
from limen_core.problem.samples import FEWEST_SAMPLES, Samples
from limen_core.problem.scales import LINEAR
from limen_core.problem.space import Space
from limen_core.progress import Progress, ignore, stage

_NAMES = "cokriging", "cokriging_2", "cokriging_3"  # more of them add time and little else


@dataclass(frozen=True, kw_only=True)
class MultiFidelityModel(Model):
    """The model of the last level, which also keeps those of the others."""

    cheaper: list[Model | None]  # None for a level with too few samples


def at_each_level(model: Model) -> list[Model | None]:
    """The cheapest first."""
    return [*model.cheaper, model] if isinstance(model, MultiFidelityModel) else [model]


def samples_by_level(
    space: Space, x: Array, y: Array, noise_sd: Array, output: Output = UNDECLARED
) -> list[Samples]:
    """One output's results y (rows,). A space with no fidelity input has one level."""
    points, levels = space.to_points(x), space.levels(x)
    each = (np.where(levels == level, y, np.nan) for level in range(len(space.costs)))
    return [Samples.merge(points, values, noise_sd, output) for values in each]


def fit_levels(
    levels: Sequence[Samples],
    method: str = "auto",
    progress: Progress = ignore,
    components: Sequence[str] | None = None,
) -> Model:
    """A model of the last level, fitted from the cheapest up.

    In `auto`, co-Krigings on the level below compete with the usual members, which see this level
    alone. Both are judged on this level's results, so a level that misleads gets no weight.
    """
    cheaper: list[Model | None] = []

    def fit(samples: Samples) -> Model:
        below = next(filter(None, cheaper[::-1]), None) if method == "auto" else None
        report = stage(progress, len(cheaper), len(levels))
        return Model.fit(samples, method, report, components, partial(_cokrigings, below))

    for samples in levels[:-1]:
        cheaper.append(fit(samples) if len(samples) >= FEWEST_SAMPLES else None)
    last = fit(levels[-1])
    parts = {item.name: getattr(last, item.name) for item in fields(last)}
    return MultiFidelityModel(**parts, cheaper=cheaper) if cheaper else last


def _cokrigings(below: Model | None, samples: Samples) -> dict[str, Candidate]:
    if below is None:
        return {}
    models = _leading_krigings(below)
    if samples.output.scale == LINEAR:  # as with few runs it may be, though the other's is not
        models = [replace(m, warp=replace(m.warp, base=below.output.scale)) for m in models]
    return dict(zip(_NAMES, candidates_above(models, samples.on_its_scale), strict=False))


def _leading_krigings(model: Model) -> list[WarpedKriging]:
    weights = model.mean_weights()
    members = (model.members[name] for name in sorted(weights, key=lambda name: -weights[name]))
    return [member for member in members if isinstance(member, WarpedKriging)][:2] or [
        model.kriging
    ]

"""The boundaries that a study can work on, one output and threshold at a time."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.arrays import Array
from core.excursion.criteria.criterion import Boundary
from core.excursion.integration import Integrand, Reading, everywhere
from core.excursion.model import ExcursionModel, Gauge
from core.excursion.optimum import OptimumModel
from core.surrogates.kriging.posterior import Kriging

StudyModel = ExcursionModel | OptimumModel


@dataclass(frozen=True)
class Target:
    kriging: Kriging
    boundary: Boundary
    relevance: Integrand  # the chance that this boundary matters at a point


def targets_of(model: StudyModel) -> list[Target]:
    if isinstance(model, OptimumModel):
        boundary = Boundary(model.incumbent()[1], sign=model.extreme.sign)
        return [Target(model.responses[0].kriging, boundary, everywhere)]
    return [
        Target(
            gauge.response.kriging, Boundary(cut, gauge.doubt), partial(_relevance, model, gauge)
        )
        for gauge in model.gauges
        for cut, changes in zip(gauge.warped.cuts, np.diff(gauge.warped.passes), strict=True)
        if changes
    ]


def _relevance(model: ExcursionModel, own: Gauge, points: Array) -> Reading:
    """One output decides where the others all pass if all must, or all fail if any will do."""
    distance, log = everywhere(points)
    for other in (gauge.read(points) for gauge in model.gauges if gauge is not own):
        if model.event.needs_all:
            distance, log = distance + other.distance, log + other.log
        else:
            log = log + np.log(1e-12 - np.expm1(other.log))
    return Reading(distance, log)

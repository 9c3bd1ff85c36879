"""Finds the scale of an output that spans decades.

The shape of the values suggests scales, and the likelihood of a few quick Krigings decides.
"""

from dataclasses import replace

import numpy as np

from limen_core.arrays import Array
from limen_core.constants import DECISIVE, SUBSET
from limen_core.gp.structures import Structure
from limen_core.gp.tuning import Candidate
from limen_core.problem.samples import FEWEST_SAMPLES, Samples
from limen_core.problem.scales import LINEAR, Scale

# A rough one and a smooth one, whose own warp leaves only real decades for a scale to explain.
_PILOTS = (
    Structure("matern52", input_warps=True, output_warp="log"),
    Structure("squared_exponential", output_warp="log"),
)
CROWDED = 0.02  # of the range. Evenly spread values have a tenth of their number in five times it.


def find_scale(samples: Samples, thresholds: Array) -> Scale:
    """The declared scale if the results allow it, and otherwise the likeliest."""
    output, measured = samples.output, samples.measured.thinned(SUBSET // 2)
    # Whatever goes through a logarithm must have its sign: the limits and thresholds too.
    needed = np.r_[samples.values, output.levels(thresholds)]
    if output.scale.form == "log" and ((sizes := np.sign(output.scale.width) * needed) <= 0).any():
        return Scale("asinh", 0.0, float(min(sizes[sizes > 0], default=1.0)))
    if not output.finds_scale or len(values := np.unique(measured.values)) <= FEWEST_SAMPLES + 1:
        return output.scale
    if not (scales := _suggested(values)):
        return LINEAR

    def cost(scale: Scale) -> float:
        scaled = replace(measured, output=replace(output, scale=scale))
        return min(Candidate.start(pilot, scaled.dimension).tuned(scaled).cost for pilot in _PILOTS)

    costs = {scale: cost(scale) for scale in scales}
    best, linear = min(costs, key=costs.__getitem__), cost(LINEAR)
    # Decades that crowd towards zero are a quantity of one sign, unless that fits far worse.
    sign = np.sign(values[0])
    if (sign * needed > 0).all() and abs(best.centre) < CROWDED * np.ptp(values):
        logarithm = Scale("log", 0.0, float(np.median(values)))
        if (found := cost(logarithm)) < min(costs[best] + DECISIVE, linear):
            return logarithm if min(found, costs[best]) < linear - DECISIVE else LINEAR
    return best if costs[best] < linear - DECISIVE else LINEAR


def _suggested(values: Array) -> list[Scale]:
    """Around each place where the sorted, distinct values crowd: an end, or the middle."""
    span, few, scales = np.ptp(values), max(2, len(values) // 10), []
    for ordered in (values, values[::-1]):
        distances = np.abs(ordered - ordered[0])
        if distances[few] < CROWDED * span:
            scales.append(Scale("asinh", float(ordered[0]), float(distances[2])))
    # A study's runs crowd at its threshold whatever the output, so here the tails must be long.
    middle = np.median(values)
    distances = np.sort(np.abs(values - middle))
    if not scales and distances[-5] < 5 * CROWDED * distances[-1]:
        scales.append(Scale("asinh", float(middle), float(distances[len(values) // 3 + 1])))
    return scales

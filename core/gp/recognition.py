"""Finds what nobody has declared of an output: its limits, rounding, placeholders and scale."""

from dataclasses import replace

import numpy as np

from limen_core.arrays import Array
from limen_core.gp.scaling import CROWDED, find_scale
from limen_core.problem.outputs import Output
from limen_core.problem.placeholders import find_placeholders
from limen_core.problem.samples import FEWEST_SAMPLES, Samples

BOTH_ENDS = -1, 1

_MARGIN = 0.1  # past the other values, as a share of their range, is where a placeholder is put
_NEAR_ZERO = 0.01  # as a share of the greatest value
_NEIGHBOURS = 8  # of a tied value, which must all be whole steps from it
_MOST_STEPS = 20  # from that value to the nearest one


def observed(
    points: Array,
    values: Array,
    noise_sd: Array,
    output: Output,
    thresholds: Array,
    ends: tuple[int, ...],
) -> Samples:
    """A study's rows as samples. A placeholder says only on which side of the thresholds f is.

    `ends` has −1 if the study may take low results as no more than bounds, and 1 if high ones.
    """
    if output.known:
        return Samples.merge(points, values, None, output)
    values = values.clip(output.floor, output.ceiling)
    codes = find_placeholders(points, values, thresholds) & output.finds_placeholders
    if not codes.any():
        return recognised(Samples.merge(points, values, noise_sd, output), thresholds, ends)

    # With no threshold, it is enough that such a run is worse than most.
    ordinary = values[~codes & ~np.isnan(values)]
    cuts = output.levels(thresholds) if len(thresholds) else np.median(ordinary, keepdims=True)
    sides = codes * np.where(values > cuts[-1], 1, -1)
    sides *= np.isin(sides, ends)
    rest = Samples.merge(points, np.where(sides, np.nan, values), noise_sd, output)
    output = recognised(rest, thresholds, ends).output
    edges = np.array([min(ordinary.min(), cuts[0]), max(ordinary.max(), cuts[-1])])
    edges = output.scale.forward(edges)
    low, high = output.scale.inverse(edges + _MARGIN * np.ptp(edges) * np.array(BOTH_ENDS))
    values = np.select([sides < 0, sides > 0], [low, high], values)
    samples = Samples.merge(points, values, noise_sd, output)
    bounds = samples.ranges.copy()
    for side, value, known in [(-1, low, (-np.inf, cuts[0])), (1, high, (cuts[-1], np.inf))]:
        bounds[(samples.values == value) & (side in sides)] = known
    return replace(samples, bounds=bounds)


def for_a_model(samples: Samples) -> Samples:
    """With no threshold, a placeholder says nothing of f, and is left out."""
    no_thresholds = np.empty(0)
    codes = find_placeholders(samples.points, samples.values, no_thresholds)
    kept = np.flatnonzero(~(codes & samples.output.finds_placeholders))
    samples = samples.take(kept)
    # Unless most results crowd together, a member's own warp serves the large ones better.
    spread = np.median(np.abs(samples.values - np.median(samples.values)))
    if spread > CROWDED * samples.span:
        samples = replace(samples, output=replace(samples.output, finds_scale=False))
    samples = recognised(samples, no_thresholds)
    # So many results would not crowd just above zero, and none lie below it, by chance.
    low, quarter, high = np.quantile(samples.values, [0, 0.25, 1])
    if low >= 0 and quarter < _NEAR_ZERO * high:
        return replace(samples, output=replace(samples.output, least=0.0))
    return samples


def recognised(samples: Samples, thresholds: Array, ends: tuple[int, ...] = BOTH_ENDS) -> Samples:
    """The samples, with all that can be told of their output, and the bounds that follow."""
    output = samples.output
    if len(samples) > FEWEST_SAMPLES and not output.is_two_valued:
        output = _with_limits(samples, _with_step(samples, output), thresholds, ends)
    samples = samples.of_output(output)
    scale = find_scale(samples, thresholds)
    return replace(samples, output=replace(output, scale=scale, finds_scale=False))


def _with_limits(
    samples: Samples, output: Output, thresholds: Array, ends: tuple[int, ...]
) -> Output:
    """A plateau at an end is a limit, unless the question is whether anything lies beyond it."""
    low, high = float(samples.values.min()), float(samples.values.max())
    open_below = -1 in ends and (thresholds >= low).all()
    open_above = 1 in ends and (thresholds < high).all()
    if len(np.unique(samples.values)) == 2 and open_below and open_above:
        return Output.two_valued(low, high)
    for value in samples.plateaus.tolist() if low < high and not samples.on_a_grid else []:
        # A smooth function may well be constant along a face of the box, or a line of a design.
        spread = np.ptp(samples.points[samples.values == value], axis=0)
        if ((spread > 0) | (np.ptp(samples.points, axis=0) == 0)).all():
            if value == low and open_below:
                output = replace(output, floor=max(low, output.floor))
            elif value == high and open_above:
                output = replace(output, ceiling=min(high, output.ceiling))
    return output


def _with_step(samples: Samples, output: Output) -> Output:
    """Rounding matters once results tie. Exact results come in steps too, if their points do."""
    distinct, counts = np.unique(samples.values, return_counts=True)
    if output.step or samples.noisy or samples.on_a_grid or len(distinct) < FEWEST_SAMPLES:
        return output
    if counts[1:-1].max() == 1:
        return output
    origin = distinct[1 + counts[1:-1].argmax()]
    distances = np.sort(np.abs(distinct - origin))[1 : 1 + _NEIGHBOURS]
    for parts in range(1, 1 + _MOST_STEPS * len(distances) // _NEIGHBOURS):
        steps = distances / (distances[0] / parts)
        if np.abs(steps - steps.round()).max() < 1e-3:
            step = distances[-1] / steps[-1].round()
            return replace(output, step=float(step), origin=float(origin))
    return output

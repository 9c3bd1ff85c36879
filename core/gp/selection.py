"""The one way in which a Gaussian process is chosen and fitted, for models and studies alike.

1. Every structure is tuned from scratch on a subset of the samples.
2. The leaders are tuned again from another start, if they may have taken fine detail for noise.
3. The best few go on to larger subsets.

A caller says only which structures to try, and with how much effort.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limen_core.arrays import Array
from limen_core.constants import DECISIVE, MANY_INPUTS, SAMPLES_PER_INPUT, SUBSET
from limen_core.gp.change_search import extensions, with_uncertain_surfaces
from limen_core.gp.kriging import Kriging
from limen_core.gp.structures import CHANGING, PLAIN, ROUGH, Structure, usual_structures
from limen_core.gp.tuning import Candidate
from limen_core.problem.outputs import Output
from limen_core.problem.samples import Samples
from limen_core.progress import Progress, ignore, stage

_RETUNE_GROWTH = 1.02  # results must grow by this factor before hyperparameters could move
_RESTART_GROWTH = 1.2  # and by this one before the best structure is likely to change
_RULED_OUT = 4 * DECISIVE  # a gap in cost that leaves a model no weight in a study's mixture


def least_subset(samples: Samples) -> int:
    """To tune on. It must outnumber the terms of a trend that has two for each input."""
    return max(SUBSET, 3 * samples.dimension)


@dataclass(frozen=True)
class Effort:
    """How many samples a selection looks at. Its time grows as their cube."""

    compared_on: int = 120  # the least for step 1. A larger set gives a fifth, up to `SUBSET`.
    tuned_on: int = 2000  # the most for step 3
    survivors: int = 3

    def sizes(self, samples: Samples) -> list[int]:
        last = min(len(samples), self.tuned_on)
        first = max(self.compared_on, min(len(samples) // 5, SUBSET))
        few = samples.dimension <= MANY_INPUTS
        first = min(
            max(first, SAMPLES_PER_INPUT * samples.dimension if few else least_subset(samples)),
            last,
        )
        middle = 3 * SUBSET  # a step between saves evaluations on the largest subset
        return sorted({first, last, *[middle] * (first < middle < last / 1.5)})


def select(
    samples: Samples,
    structures: Sequence[Structure],
    effort: Effort,
    threshold: float | None = None,
    progress: Progress = ignore,
) -> list[Candidate]:
    """The structures that went all the way, tuned, and the most probable first."""
    first, *later = map(samples.thinned, effort.sizes(samples))
    tunings, most = itertools.count(), len(structures) + 2 + len(later) * effort.survivors

    def tune(start: Candidate, subset: Samples) -> Candidate:
        return start.tuned(subset, threshold, stage(progress, next(tunings), most))

    found: list[Candidate] = []
    for structure in structures:
        if not (structure.optional and found[-1].cost >= found[0].cost + DECISIVE):
            pilots = structure.ridge and ranked(found or select(first, PLAIN, effort))
            ridge = steepest_direction(pilots[0].condition(first)) if pilots else None
            found.append(tune(Candidate.start(structure, first.dimension, ridge), first))
    for leader in _contenders(found, 2):
        if 1e-6 < leader.hyperparameters.nugget < 0.1:  # neither no noise nor plainly noise
            start = Candidate.start(leader.structure, first.dimension, leader.hyperparameters.ridge)
            shorter = start.hyperparameters.length_scales / 2
            found.append(tune(start.having(length_scales=shorter, nugget=1e-12), first))
    for subset in later:
        survivors = ranked(found)[: effort.survivors]
        found = [tune(_realigned(candidate, subset), subset) for candidate in survivors]
    return ranked(found)


@dataclass(frozen=True)
class Selection:
    """A selection that is kept up to date as results arrive: a study's warm start."""

    candidates: list[Candidate]  # the most probable first
    tuned_at: int  # the number of results at the last tuning
    selected_at: int  # and at the last selection from scratch

    @classmethod
    def updated(
        cls,
        last: Self | None,
        samples: Samples,
        threshold: float | None,
        left_out: int = 0,
        thorough: bool = True,
    ) -> Self:
        """Among the structures of `auto`, with the effort that suits one step of a study.

        A large set has `left_out` further results. Its growth is set against those that are used.
        A `thorough` one starts afresh more often, and also tries a rough rival, jumps and kinks.
        """
        if samples.output.known:
            return cls([], 0, 0)
        size, effort = int(samples.counts.sum()), Effort(tuned_on=least_subset(samples))
        total = size + left_out
        if last and last.tuned_at <= total and size < _RETUNE_GROWTH * (last.tuned_at - left_out):
            return last
        subset, earlier = samples.thinned(effort.tuned_on), last.candidates if last else []
        found = [_tuned(_realigned(candidate, subset), subset, threshold) for candidate in earlier]
        growth = _RESTART_GROWTH if thorough else _RESTART_GROWTH**2
        if last and last.tuned_at <= total and size < growth * (last.selected_at - left_out):
            # The new results' cost, over that of guessing them blindly within the range.
            blind = (total - last.tuned_at) * np.log(subset.span / 10)
            surprise = min(c.cost for c in found) - earlier[0].cost - blind
            if surprise < 1 or len(subset) < len(samples):
                return cls(_plausible(found), total, last.selected_at)
        structures = list(usual_structures(samples.dimension).values())
        found = ranked(found + select(samples, structures, effort, threshold))
        if not thorough:
            return cls(_plausible(found), total, total)
        found += [_rough_rival(found[0], subset, threshold)]
        if samples.dimension > MANY_INPUTS:  # too many to place a surface in
            return cls(_plausible(found), total, total)
        starts = [c for c in found if c.hyperparameters.changes and c.cost < np.inf]
        starts += [_tuned(Candidate.start(CHANGING, subset.dimension), subset, threshold)]
        found += [_grown(start, subset, threshold) for start in starts]
        return cls(_plausible(found), total, total)

    def keeping_scale(self, output: Output, values: Array) -> Output:
        """With this selection's scale, unless the `values`, in order of arrival, might change it.

        That takes a new extreme, or as much growth as might change the best structure.
        """
        values = values[~np.isnan(values)]
        if not (output.finds_scale and self.candidates and self.tuned_at <= len(values)):
            return output
        before, now = np.log([self.tuned_at, len(values)]) // np.log(_RESTART_GROWTH)
        # The outermost value at each end may be a placeholder, which would hide any extreme.
        inner, new = np.unique(values[: self.tuned_at])[1:-1], values[self.tuned_at :]
        if now > before or not len(inner) or (new != new.clip(inner[0], inner[-1])).any():
            return output
        return replace(output, scale=self.candidates[0].warp.base, finds_scale=False)


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best of each structure, the most probable first."""
    best: dict[Structure, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        best.setdefault(candidate.structure, candidate)
    return list(best.values())


def _contenders(candidates: Sequence[Candidate], most: int) -> list[Candidate]:
    leaders = ranked(candidates)[:most]
    return [leader for leader in leaders if leader.cost < leaders[0].cost + DECISIVE]


def _plausible(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The few that contend, and one rougher than they are until the data rule it out.

    Changes are the best of many, and their surfaces are seldom quite quadratic, so beside them that
    takes more. Beside a jump, which runs only bracket, the rough one always stays.
    """
    leaders = _contenders(candidates, 3)
    changes = leaders[0].hyperparameters.changes
    gap = np.inf if any(change.is_a_jump for change in changes) else _RULED_OUT * (1 + len(changes))
    rough = [c for c in ranked(candidates) if c.structure.kernel == ROUGH.kernel][:1]
    return ranked(leaders + [rival for rival in rough if rival.cost < leaders[0].cost + gap])


def _rough_rival(leader: Candidate, samples: Samples, threshold: float | None) -> Candidate:
    """It seldom wins, but a smooth kernel alone is far too sure of what lies between few runs."""
    structure = replace(ROUGH, output_warp=leader.structure.output_warp)
    start = replace(Candidate.start(structure, samples.dimension), warp=leader.warp)
    return start.tuned(samples, threshold)


def _tuned(candidate: Candidate, samples: Samples, threshold: float | None) -> Candidate:
    return with_uncertain_surfaces(candidate.tuned(samples, threshold), samples)


def _grown(candidate: Candidate, samples: Samples, threshold: float | None) -> Candidate:
    """With one more surface at a time, while that lowers the cost."""
    larger = [_tuned(start, samples, threshold) for start in extensions(candidate, samples)]
    best = min([candidate, *larger], key=lambda each: each.cost)
    return candidate if best is candidate else _grown(best, samples, threshold)


def _realigned(candidate: Candidate, samples: Samples) -> Candidate:
    """The likelihood does not tune a ridge's direction, so it follows the latest fit."""
    if not candidate.structure.ridge:
        return candidate
    return candidate.having(ridge=steepest_direction(candidate.condition(samples)))


def steepest_direction(kriging: Kriging) -> Array:
    """The first principal axis of the mean's gradients: the active subspace (Constantine, 2015).

    It is scaled so that the unit cube spans 1 along it.
    """
    points = kriging.samples.thinned(SUBSET).points
    steps = 0.02 * np.eye(points.shape[1])
    slopes = [kriging.mean(points + step) - kriging.mean(points - step) for step in steps]
    axis = np.linalg.svd(np.transpose(slopes), full_matrices=False)[2][0]
    return np.asarray(axis / np.abs(axis).sum() * np.sign(axis[np.abs(axis).argmax()]))

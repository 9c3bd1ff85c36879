"""A study's Kriging of one output, which chooses its kernel, trend and warp as data arrives."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.arrays import Array
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.tuning import cold_start, cold_starts, tune_with_warp
from core.warps import Warp

_TUNING_SAMPLES, _SEARCH_SAMPLES = 300, 120
_WARM_GROWTH = 1.02  # more samples by this factor call for tuning from the last fit
_COLD_GROWTH = 1.2  # and by this one, from scratch too, to leave a poor local optimum
_RIVALS = 3  # structures that are kept warm between searches from scratch
_HOPELESS = 8.0  # in log likelihood behind the best
_ASINH_WIDTH, _MANY_DECADES = 0.05, 1e-3
_TEMPERING = 5.0


@dataclass(frozen=True)
class Candidate:
    hyperparameters: Hyperparameters
    warp: Warp
    cost: float = np.inf

    def tuned(self, samples: Samples, centre: float | None) -> Self:
        warp = self.warp
        if samples.has_plateau:
            warp = Warp.tunable(samples)
        elif warp.form == "asinh":
            warp = _spreading(samples, centre)
        cost, hyperparameters, warp = tune_with_warp(samples, self.hyperparameters, warp)
        return type(self)(hyperparameters, warp, cost)


@dataclass(frozen=True)
class Tuning:
    """What one fit hands to the next."""

    ranked: list[Candidate]  # the best first
    warm_size: int  # the number of results at the last tuning
    cold_size: int  # and at the last one from scratch


def retune(samples: Samples, centre: float | None, last: Tuning | None) -> Tuning:
    """`centre` is a threshold, around which a warp may spread the values out."""
    size, few = int(samples.counts.sum()), samples.thinned(_TUNING_SAMPLES)
    if last and last.warm_size <= size < _WARM_GROWTH * last.warm_size:
        return last
    candidates = [candidate.tuned(few, centre) for candidate in last.ranked] if last else []
    if last and last.warm_size <= size < _COLD_GROWTH * last.cold_size:
        return Tuning(_best(candidates), size, last.cold_size)
    fewer = few.thinned(max(_SEARCH_SAMPLES, 15 * samples.dimension))
    found = _best(_search(fewer, centre))
    if len(fewer) < len(few):
        found = [candidate.tuned(few, centre) for candidate in found]
    return Tuning(_best(candidates + found), size, size)


def rough_rival(samples: Samples, centre: float | None, best: Candidate) -> tuple[Candidate, float]:
    """A rough Kriging, and its odds against `best`.

    A smooth kernel is far too sure of what lies between few samples, and the runs that it asks for
    do not test that. So the likelihood's verdict against roughness is tempered.
    """
    few = samples.thinned(_TUNING_SAMPLES)
    rival = Candidate(cold_start("matern32", samples.dimension), best.warp).tuned(few, centre)
    return rival, float(np.exp(-max(0, rival.cost - best.tuned(few, centre).cost) / _TEMPERING))


def _search(samples: Samples, centre: float | None) -> list[Candidate]:
    """Every kernel, then the warps, then the best so far with a trend and an additive part."""
    plain = cold_starts(samples.dimension)
    found = [Candidate(start, Warp()).tuned(samples, centre) for start in plain.values()]
    if not np.ptp(samples.values):
        return found
    leader = _best(found)[0].hyperparameters.kernel
    warped = [Candidate(plain[name], Warp("log")) for name in ("squared_exponential", "matern52")]
    warped.append(Candidate(plain[leader], Warp("asinh")))
    found += [candidate.tuned(samples, centre) for candidate in warped]
    best = _best(found)[0]
    for additive in (False, True):
        start = replace(plain[best.hyperparameters.kernel], trend="quadratic", additive=additive)
        found.append(Candidate(start, best.warp).tuned(samples, centre))
    return found


def _spreading(samples: Samples, centre: float | None) -> Warp:
    """Spreads values out around `centre`, or from their small end if they span many decades."""
    for end in (samples.values.min(), samples.values.max()):
        near, typical = np.quantile(np.abs(samples.values - end), [0.1, 0.5]) / samples.span
        if near > 0 and typical < _MANY_DECADES:
            return Warp.asinh(samples, near, float(end))
    return Warp.asinh(samples, _ASINH_WIDTH, centre)


def _best(candidates: list[Candidate]) -> list[Candidate]:
    distinct: dict[object, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        distinct.setdefault((candidate.hyperparameters.structure, candidate.warp.form), candidate)
    ranked = list(distinct.values())[:_RIVALS]
    return [candidate for candidate in ranked if candidate.cost <= ranked[0].cost + _HOPELESS]


@dataclass(frozen=True)
class Response:
    kriging: Kriging  # of the warped output
    warp: Warp

    @classmethod
    def condition(cls, samples: Samples, best: Candidate) -> Self:
        return cls(Kriging.condition(best.warp.apply(samples), best.hyperparameters), best.warp)

    def describe(self, points: Array, doubt: float = 1.0) -> tuple[Array, Array]:
        """The median and half the central 68% range, in the output's own unit."""
        mean, sd = self.kriging.predict(points)
        lower, median, upper = (self.warp.inverse(mean + k * doubt * sd) for k in (-1, 0, 1))
        return median, (upper - lower) / 2

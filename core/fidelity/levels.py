"""Which level of fidelity each run is made at."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from limen_core.arrays import TINY, Array, Indices, Mask, squared_distances
from limen_core.fidelity.cokriging import CoKriging
from limen_core.gp.kriging import Kriging
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History

# A run also costs a search, and a row of a model whose time is cubic, so none is cheaper than this.
_LEAST_COST = 1 / 32  # as a share of the last level's
# Only the last level can show that the others are wrong, so it runs after they have cost this much.
_UNCHECKED_COST = 1.0  # likewise
_MOST_CHEAP = 6  # runs of the cheapest level in a design, for each that the last level has


@dataclass(frozen=True)
class Levels:
    """The levels of a domain's fidelity input, the cheapest first. Runs are x (m, inputs)."""

    domain: Domain  # whose points are all at the last level

    @property
    def costs(self) -> Array:
        return self.domain.measure.space.costs

    @property
    def last(self) -> int:
        return len(self.costs) - 1

    @property
    def fewest(self) -> int:
        """Runs of a level, which outnumber the coefficients of a plane in the other inputs."""
        return max(3, sum(item.fixed is None for item in self.domain.measure.space.inputs) + 2)

    def of(self, x: Array) -> Indices:
        return self.domain.measure.space.levels(x)

    def at(self, x: Array, level: int | Indices) -> Array:
        moved = x.copy()
        moved[:, self.domain.measure.space.fidelity] = level
        return moved

    def initial_size(self, usual: int) -> int:
        """The runs of a design that costs no more than the `usual` number at the last level."""
        spare = usual * self.costs[-1] - self.fewest * self.costs[1:].sum()
        return self.fewest * self.last + int(
            max(self.fewest, min(spare / self.costs[0], _MOST_CHEAP * self.fewest))
        )

    def affordable(self, x: Array, cost_left: float) -> Array:
        """The first runs that `cost_left` pays for. A budget ends with a run of the last level."""
        for index, level in enumerate(self.of(x)):
            cost_left -= self.costs[level]
            if not most_runs(self.costs, cost_left):
                return np.vstack([x[:index], self.at(x[[index]], self.last)])
        return x

    def seen_at(self, history: History, level: int) -> History:
        """With only that level's results and crashes. Any running point keeps new ones away."""
        y = np.where(self.of(history.x)[:, None] == level, history.y, np.nan)
        crashed = history.crashed[self.of(history.crashed) == level]
        return replace(history, y=y, pending=self.at(history.pending, level), crashed=crashed)

    def design(self, past: History, count: int, filling: int, seed: int, rng: Generator) -> Array:
        """Up to `count` runs that fill space, of which at least `filling` are still due.

        Each level gets the fewest that a model needs, the dearest first since they take longest,
        and the cheapest gets the rest. A level repeats the points of those above it, which shows
        the gap between them best.
        """
        runs, first = past.taken, len(past.taken)
        for level in reversed(range(len(self.costs))):
            own = self.at(runs[self.of(runs) == level], self.last)
            due = self.fewest - len(own)
            if not level:
                due = max(due, filling - (len(runs) - first))
            if (due := int(min(due, self.domain.room - len(own), first + count - len(runs)))) <= 0:
                continue
            known = self.at(runs[self.of(runs) > level], self.last)
            if level == self.last:
                known = self.domain.rounded(self.domain.design(self.fewest, seed))
                known = known if _among(own, known).all() else known[:0]
            new = known[~_among(known, own)][:due]
            if len(new) < due:
                gaps = self.domain.fill_gaps(np.vstack([own, new]), due - len(new), rng)
                new = np.vstack([new, self.domain.rounded(gaps)])
            runs = np.vstack([runs, self.at(new, level)])
        return runs[first:]

    def cheapest_gain(self, x: Array, shares: Array, past: History) -> Array:
        """Each run at the level whose share (m, levels) of the variance there costs least."""
        costs = np.maximum(self.costs / self.costs[-1], _LEAST_COST)
        made, chosen = self.of(np.vstack([past.x, past.pending])).tolist(), []
        gains = shares / costs
        for level in range(self.last):
            gains[self._is_futile(self.at(x, level), past), level] = 0
        unchecked = costs[made[::-1][: [*made[::-1], self.last].index(self.last)]].sum()
        for each in gains:
            chosen.append(self.last if unchecked >= _UNCHECKED_COST else int(each.argmax()))
            unchecked = 0 if chosen[-1] == self.last else unchecked + costs[chosen[-1]]
        return self.at(x, np.array(chosen))

    def _is_futile(self, x: Array, past: History) -> Mask:
        """Whether each run has been made, or the nearest one of its level has crashed."""
        to_points = self.domain.measure.space.to_points

        def distance(runs: Array) -> Array:
            same = to_points(runs[self.of(runs) == self.of(x)[0]])
            return np.asarray(squared_distances(to_points(x), same).min(axis=1, initial=np.inf))

        return _among(x, past.taken) | (distance(past.crashed) < distance(past.x))


def most_runs(costs: Array, cost_left: float) -> int:
    """How many more runs this could pay for. Each needs enough left for one of the last level."""
    spare = cost_left - costs[-1] * (1 - 1e-9)  # sums of costs are rounded
    return 1 + int(min(spare / costs[0], 1e9)) if spare >= 0 else 0


def explained_shares(posterior: Posterior, points: Array, levels: int) -> Array:
    """The share of the last level's variance that a run of each level would remove, (m, levels).

    Of several outputs, each counts as far as its side of the thresholds is in doubt.
    """
    total, weights = np.zeros((len(points), levels)), np.zeros((len(points), 1))
    for output in posterior.outputs:
        passing = np.exp(output.coverage(points).log)[:, None]
        doubt = passing * (1 - passing) if len(output.partition.thresholds) else 0.25
        total += (np.abs(doubt) + TINY) * _output_shares(output, points, levels)
        weights += np.abs(doubt) + TINY
    return total / weights


def _output_shares(output: OutputPosterior, points: Array, levels: int) -> Array:
    """Each model of the mixture counts by its weight and its variance in the output's unit."""
    shares = np.array([_shares(model.latent, points, levels) for model in output.components])
    sds = np.array([model.predict(points)[1] for model in output.components])
    weights = output.weights[:, None] * (sds / (sds.max(axis=0) + TINY) + TINY**0.5) ** 2
    if output.sides:  # which the cheaper levels do not inform
        shares[:, :, :-1] = 0
    return np.asarray(np.einsum("cm,cml->ml", weights / weights.sum(axis=0), shares))


def _shares(kriging: Kriging, points: Array, levels: int) -> Array:
    variance = kriging.project(points).variance
    shares = np.zeros((len(points), levels))
    shares[:, -1] = variance / (variance + kriging.noise_variance)
    if isinstance(kriging, CoKriging):
        inherited = kriging.rho**2 * kriging.below.lift(points).variance / variance
        below = _shares(kriging.below.model.latent, points, levels - 1)
        shares[:, :-1] = np.minimum(inherited, 1)[:, None] * below
    return shares


def _among(x: Array, others: Array) -> Mask:
    known = set(map(tuple, others.tolist()))
    return np.array([tuple(row) in known for row in x.tolist()], dtype=bool)

"""A study's posterior of one output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from limen_core.arrays import Array
from limen_core.constants import DECISIVE, NEGLIGIBLE_WEIGHT, RESOLUTION
from limen_core.fast import cached_property
from limen_core.gp.kriging import Kriging
from limen_core.gp.sketch import is_costly, sketch
from limen_core.gp.structures import ROUGH
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.gp.warps import OutputWarp
from limen_core.integration.integrand import LogValues
from limen_core.posterior.excursion import Excursion
from limen_core.posterior.sides import fit_sides
from limen_core.problem.partition import POSITIVE, Partition
from limen_core.problem.samples import Samples


@dataclass(frozen=True)
class OutputPosterior:
    """A mixture of c warped Krigings: Bayesian model averaging over the plausible structures.

    Methods take points (m, d).
    """

    components: list[WarpedKriging]  # the most probable first
    weights: Array  # (c,)
    partition: Partition  # which of the output's values pass
    sides: Kriging | None = None  # if given, its sign says what passes, in the components' place
    heavy_tails: bool = True  # stored, since an estimate's levels hold only under its own law

    @classmethod
    def of(cls, samples: Samples, candidates: Sequence[Candidate], partition: Partition) -> Self:
        if samples.output.known:  # a few samples show its size and spread
            return cls([WarpedKriging.known(samples.thinned(32))], np.ones(1), partition)
        # Runs are placed where the leader wants them, and so seldom test it. The weights are
        # tempered for that: a decisive lead in likelihood counts as odds of e to 1.
        weights = softmax([-candidate.cost / DECISIVE for candidate in candidates])
        weights = weights.clip(min=NEGLIGIBLE_WEIGHT)
        components = [WarpedKriging.condition(samples, candidate) for candidate in candidates]
        sides = fit_sides(samples, Excursion(components[0], partition))
        return cls(components, weights / weights.sum(), partition, sides)

    @property
    def is_known(self) -> bool:
        """Whether it is a formula, of which runs teach nothing."""
        return bool(self.components[0].output.known)

    @property
    def leader(self) -> Kriging:
        """The most probable Kriging, which is of the warped output."""
        return self.components[0].latent

    def sketched(self) -> Self:
        if not any(is_costly(part.latent) for part in self.components):
            return self
        components = [replace(part, latent=sketch(part.latent)) for part in self.components]
        return replace(self, components=components, sides=self.sides and sketch(self.sides))

    @cached_property
    def may_be_rough(self) -> bool:
        """A rough kernel also suits a plane, but then it predicts left-out results exactly."""
        for kriging in (part.latent for part in self.components):
            prior, resolution = kriging.hyperparameters, RESOLUTION * kriging.samples.span
            if prior.changes or (
                prior.kernel == ROUGH.kernel and np.std(kriging.leave_one_out[0]) > resolution
            ):
                return True
        return False

    @cached_property
    def excursions(self) -> list[tuple[float, Excursion]]:
        """Where the output passes: the mixture's weights and sets."""
        if self.sides:
            sign = WarpedKriging(self.sides, OutputWarp())
            return [(1.0, Excursion(sign, POSITIVE, self.heavy_tails))]
        return self._by_values

    def coverage(self, points: Array, passing: bool = True) -> LogValues:
        """The probability that the output passes at each point, or that it does not."""
        each = [part.coverage(points, passing) * weight for weight, part in self.excursions]
        # The set lies where the weightier models put it, however far another's doubts reach.
        weights = np.array([weight for weight, _ in self.excursions])
        distances = np.array([values.distance for values in each])[weights >= weights.max() / 3]
        return LogValues(LogValues.sum(each).log.clip(max=0), distances.min(axis=0))

    def draw(self, points: Array, sd_factors: Array, rng: Generator) -> Array:
        """1 where the output passes and 0 where not, in each of k joint draws, (k, m)."""
        weights, parts = zip(*self.excursions, strict=True)
        drawn_from = rng.choice(len(parts), len(sd_factors), p=weights)
        passing = np.empty((len(sd_factors), len(points)))
        for k, part in enumerate(parts):
            passing[drawn_from == k] = part.draw(points, sd_factors[drawn_from == k], rng)
        return passing

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and standard deviation in the output's own unit, each (m,)."""
        each = [part.model.predict(points, part.sd_factor) for _, part in self._by_values]
        means, sds = np.stack(each, axis=1)
        mean = self.weights @ means
        return mean, np.hypot.reduce(np.hypot(sds, means - mean).T * np.sqrt(self.weights), axis=1)

    @cached_property
    def _by_values(self) -> list[tuple[float, Excursion]]:
        sets = (Excursion(model, self.partition, self.heavy_tails) for model in self.components)
        return list(zip(self.weights.tolist(), sets, strict=True))

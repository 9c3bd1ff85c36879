"""The blended model of one output, with its uncertainty.

Under Kriging's posterior (mean m, variance σ², noise τ²), any prediction ŷ misses a new result by
σ² + τ² + (m − ŷ)² in mean square. That is the shape of the variance for every method, and its
scale makes the method's own leave-one-out errors fit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from core.arrays import Array
from core.ensembles.scores import Scores
from core.ensembles.weights import Weighting
from core.progress import Progress, ignore
from core.samples import Samples
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.tuning import fit_kriging
from core.surrogates.polynomial import Quadratic
from core.surrogates.rbf import RadialBasis
from core.surrogates.surrogate import Surrogate

Z95 = float(ndtri(0.975))

_PUBLISHED_MEMBERS = ("prs", "rbf", "kriging")
_RULES = ("eg", "sp", "ues")
_FITS: dict[str, Callable[[Samples], Surrogate]] = {"prs": Quadratic.fit, "rbf": RadialBasis.fit}


@dataclass(frozen=True)
class Prediction:
    mean: Array
    sd: Array | None
    member_means: Array  # (m, s)
    weights: Array  # (m, s)

    def interval(self) -> tuple[Array, Array]:
        """Holds a new result with probability 95%."""
        assert self.sd is not None
        return self.mean - Z95 * self.sd, self.mean + Z95 * self.sd


@dataclass(frozen=True)
class Ensemble:
    method: str
    kriging: Kriging
    members: dict[str, Surrogate]
    weighting: Weighting
    errors: Array  # the blend's own leave-one-out errors
    sd_scale: float

    @classmethod
    def fit(cls, samples: Samples, method: str, progress: Progress = ignore) -> Self:
        """`method` names a rule for weights, or one surrogate to use alone."""
        kriging = fit_kriging(samples, lambda fraction: progress(0.9 * fraction))
        blended = method in _RULES
        members = {
            name: kriging if name == "kriging" else _FITS[name](samples)
            for name in (_PUBLISHED_MEMBERS if blended else [method])
        }
        kriging_errors, kriging_sd = kriging.leave_one_out()
        columns = [
            kriging_errors if member is kriging else member.leave_one_out_errors()
            for member in members.values()
        ]
        weighting = Weighting(method if blended else "eg", samples.points, np.column_stack(columns))
        errors = (weighting.held_out() * weighting.errors).sum(axis=1)
        sd_scale = _covering_scale(errors / np.hypot(kriging_sd, kriging_errors - errors))
        return cls(method, kriging, members, weighting, errors, sd_scale)

    def scores(self) -> Scores:
        return Scores.of(self.kriging.samples.values, self.errors)

    def member_scores(self) -> dict[str, Scores]:
        columns = zip(self.members, self.weighting.errors.T, strict=True)
        return {name: Scores.of(self.kriging.samples.values, errors) for name, errors in columns}

    def predict(self, points: Array, with_sd: bool = True) -> Prediction:
        posterior = self.kriging.predict(points) if with_sd else None
        member_means = np.column_stack(
            [
                posterior[0] if posterior and member is self.kriging else member.mean(points)
                for member in self.members.values()
            ]
        )
        weights = self.weighting.at(points)
        mean = np.einsum("ij,ij->i", weights, member_means)
        if posterior is None:
            return Prediction(mean, None, member_means, weights)
        variance = posterior[1] ** 2 + self.kriging.noise_variance + (posterior[0] - mean) ** 2
        return Prediction(mean, self.sd_scale * np.sqrt(variance), member_means, weights)


def _covering_scale(standardised_errors: Array) -> float:
    """The factor on sd that covers these errors, widened as Student's t is for few of them."""
    sizes = np.abs(standardised_errors)
    observed = max(1.0, np.sqrt(np.mean(sizes**2)), np.quantile(sizes, 0.95) / Z95)
    return float(observed * stdtrit(len(sizes) - 1, 0.975) / Z95)

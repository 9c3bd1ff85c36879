"""The blended model of one output, with its uncertainty.

One Kriging guides the uncertainty of every method. With its mean m and its variance v for a new
result, a prediction ŷ misses that result by v + (m − ŷ)² in mean square. The members' weighted
spread is added, and the sum is scaled so that the method's own leave-one-out errors fit it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from core.arrays import Array
from core.ensembles.adaptive import AdaptiveWeighting
from core.ensembles.pool import AUTO_POOL, PUBLISHED_POOL, fit_members, plain_kriging
from core.ensembles.scores import Scores, optimism
from core.ensembles.weights import Weighting
from core.normal import Z95
from core.progress import Progress, ignore
from core.samples import Samples
from core.surrogates.kriging.warped import WarpedKriging
from core.surrogates.surrogate import Surrogate

BLENDS = ("auto", "ues", "eg", "sp", "optimized")

# Tuning flatters the shape of the variance as well as the errors' size, so intervals widen by more.
_DOUBT = 1.25
_NEGLIGIBLE_WEIGHT = 0.02
_SHORTLIST = 3  # how many members go on from a subset to more samples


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

    def coverage(self, values: Array) -> float:
        lower, upper = self.interval()
        return float(np.mean((lower <= values) & (values <= upper)))


@dataclass(frozen=True)
class Ensemble:
    samples: Samples
    members: dict[str, Surrogate]
    guide: WarpedKriging
    weighting: Weighting
    member_scores: dict[str, Scores]  # of those that `auto` dropped too
    errors: Array  # the blend's own leave-one-out errors
    error_sd: Array
    optimism: float  # the factor by which they are taken to flatter
    sd_scale: float

    @classmethod
    def fit(
        cls,
        samples: Samples,
        method: str,
        progress: Progress = ignore,
        components: Sequence[str] | None = None,
    ) -> Self:
        """`method` names a rule for blending `components`, or one component to use alone."""
        scores: dict[str, Scores] = {}
        if method == "auto":
            members = _fit_auto(samples, components or AUTO_POOL, scores, progress)
            weighting: Weighting = _adaptive(samples, members).tuned()
        else:
            blended = method in BLENDS
            names = (components or PUBLISHED_POOL) if blended else [method]
            members = fit_members(samples, names, progress)
            weighting = Weighting(method if blended else "eg", samples.points, _errors(members))
        scores |= _scores(samples, members)

        weights, errors = weighting.held_out(), weighting.blended_errors()
        shares = dict(zip(members, weights.mean(axis=0), strict=True))
        ranked = [members[name] for name in sorted(members, key=lambda name: -shares[name])]
        guide = next((member for member in ranked if isinstance(member, WarpedKriging)), None)
        guide = guide or plain_kriging(samples, lambda _: progress(1.0))
        tuned = sum(shares[name] * members[name].parameter_count for name in members)
        flattery = optimism(tuned, len(samples))
        sd = _spread(guide.errors, guide.error_sd**2, errors, weighting.errors, weights)
        scale = flattery**_DOUBT * _covering_scale(errors / sd)
        return cls(samples, members, guide, weighting, scores, errors, scale * sd, flattery, scale)

    def scores(self) -> Scores:
        return Scores.of(self.samples.values, self.optimism * self.errors)

    def mean_weights(self) -> dict[str, float]:
        """Over the samples."""
        return dict(zip(self.members, self.weighting.held_out().mean(axis=0).tolist(), strict=True))

    def mean(self, points: Array) -> Array:
        return self.predict(points, with_sd=False).mean

    def predict(self, points: Array, with_sd: bool = True) -> Prediction:
        posterior = self.guide.predict(points) if with_sd else None
        member_means = np.column_stack(
            [
                posterior[0] if posterior and member is self.guide else member.mean(points)
                for member in self.members.values()
            ]
        )
        weights = self.weighting.at(points)
        mean = np.einsum("ij,ij->i", weights, member_means)
        sd = self.sd_scale * _spread(*posterior, mean, member_means, weights) if posterior else None
        return Prediction(mean, sd, member_means, weights)


def _fit_auto(
    samples: Samples, names: Sequence[str], scores: dict[str, Scores], progress: Progress
) -> dict[str, Surrogate]:
    """The members that earn a weight. All that were tried leave their score in `scores`."""

    def shortlist(seen: Samples, members: dict[str, Surrogate]) -> list[str]:
        scores.update(_scores(seen, members))
        weights = _adaptive(seen, members).overall
        least = np.sort(weights)[-_SHORTLIST:][0] if seen is not samples else _NEGLIGIBLE_WEIGHT
        return [name for name, weight in zip(members, weights, strict=True) if weight >= least]

    members = fit_members(samples, names, progress, shortlist)
    return {name: members[name] for name in shortlist(samples, members)}


def _adaptive(samples: Samples, members: dict[str, Surrogate]) -> AdaptiveWeighting:
    costs = np.array([m.cost if isinstance(m, WarpedKriging) else np.nan for m in members.values()])
    flattery = np.array([optimism(m.parameter_count, len(samples)) for m in members.values()])
    return AdaptiveWeighting("auto", samples.points, _errors(members), flattery, costs)


def _errors(members: dict[str, Surrogate]) -> Array:
    return np.column_stack([member.leave_one_out_errors() for member in members.values()])


def _scores(samples: Samples, members: dict[str, Surrogate]) -> dict[str, Scores]:
    return {
        name: Scores.of(
            samples.values,
            optimism(member.parameter_count, len(samples)) * member.leave_one_out_errors(),
        )
        for name, member in members.items()
    }


def _spread(guide: Array, variance: Array, blend: Array, members: Array, weights: Array) -> Array:
    """The unscaled sd. Only differences count, so errors may stand in for predictions."""
    disagreement = np.einsum("ij,ij->i", weights, (members - blend[:, None]) ** 2)
    return np.asarray(np.sqrt(variance + (guide - blend) ** 2 + disagreement))


def _covering_scale(standardised_errors: Array) -> float:
    """The factor on sd that covers these errors, widened as Student's t is for few of them."""
    sizes = np.abs(standardised_errors)
    observed = max(1.0, np.sqrt(np.mean(sizes**2)), np.quantile(sizes, 0.95) / Z95)
    return float(observed * stdtrit(len(sizes) - 1, 0.975) / Z95)

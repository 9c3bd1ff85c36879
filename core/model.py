"""A trained model of one output: fit it, predict with it, and read its scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.special import stdtrit

from limen_core.arrays import Array
from limen_core.constants import EXACT_SAMPLES, NEGLIGIBLE_WEIGHT
from limen_core.ensembles.pool import PUBLISHED_POOL, auto_pool, fit_members
from limen_core.ensembles.scores import Scores, optimism
from limen_core.ensembles.weights import PUBLISHED, Weights, error_and_evidence
from limen_core.gp.recognition import for_a_model
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.gp.warps import cautious_inverse
from limen_core.large.members import fit_large, is_large
from limen_core.large.patchwork import Patchwork
from limen_core.normal import Z95
from limen_core.problem.outputs import Output
from limen_core.problem.samples import Samples
from limen_core.problem.scales import LINEAR
from limen_core.progress import Progress, ignore
from limen_core.surrogates.surrogate import Surrogate

BLENDS = ("auto", *PUBLISHED)

# Tuning flatters the shape of the variance as well as the errors' size, so the interval widens by
# this power of the optimism.
_INTERVAL_POWER = 1.25


@dataclass(frozen=True)
class Prediction:
    """A model's answer at m points, from s members."""

    mean: Array  # (m,)
    sd: Array | None  # (m,), of a new result
    member_means: Array  # (m, s)
    weights: Array  # (m, s)
    ends: tuple[Array, Array] | None = None  # of the interval, where it is not symmetric

    def interval(self) -> tuple[Array, Array]:
        """Holds a new result with probability 95%."""
        assert self.sd is not None
        return self.ends or (self.mean - Z95 * self.sd, self.mean + Z95 * self.sd)

    def coverage(self, values: Array) -> float:
        lower, upper = self.interval()
        return float(np.mean((lower <= values) & (values <= upper)))


@dataclass(frozen=True)
class Model:
    """A weighted ensemble of surrogates, fitted to n samples. Methods take points (m, d).

    One Kriging, the guide, shapes the uncertainty of every method. With its mean m and its variance
    v for a new result, a prediction ŷ misses that result by v + (m − ŷ)² in mean square. The
    members' weighted spread is added, and the sum is scaled to cover the leave-one-out errors.
    All of that is done on the output's scale, as are `samples`, `errors` and `error_sd`.
    Source of the ensemble: Luo, Qiu and Zhang (2019).
    """

    samples: Samples
    members: dict[str, Surrogate]
    guide: WarpedKriging | Patchwork
    weights: Weights
    member_scores: dict[str, Scores]  # of those that `auto` gave no weight too
    errors: Array  # (n,), the blend's own leave-one-out errors
    error_sd: Array  # (n,)
    optimism: float  # the factor by which those errors are taken to flatter
    sd_scale: float
    output: Output

    @classmethod
    def fit(
        cls,
        samples: Samples,
        method: str = "auto",
        progress: Progress = ignore,
        components: Sequence[str] | None = None,
        rivals: Callable[[Samples], Mapping[str, Candidate]] = lambda _: {},
    ) -> Self:
        """`method` names a rule for blending `components`, or one component to use alone.

        `rivals` is given the samples once their scale is found, and tunes further members on it.
        """
        if samples.output.known:
            return cls._known(samples)
        samples = for_a_model(samples)
        others = rivals(samples) if len(samples) <= EXACT_SAMPLES else {}
        scaled = cls._blend(samples.on_its_scale, method, progress, components, others)
        return replace(scaled, output=samples.output)

    @classmethod
    def _known(cls, samples: Samples) -> Self:
        guide, errors = WarpedKriging.known(samples), np.zeros(len(samples))
        weights, _ = Weights.fit(*PUBLISHED["eg"], samples.points, errors[:, None])
        scores = {"formula": Scores.of(samples.values, errors)}
        checked = errors, errors + guide.latent.variance**0.5, 1.0, 1.0
        return cls(samples, {"formula": guide}, guide, weights, scores, *checked, samples.output)

    @classmethod
    def _blend(
        cls,
        samples: Samples,
        method: str,
        progress: Progress,
        components: Sequence[str] | None = None,
        rivals: Mapping[str, Candidate] | None = None,
    ) -> Self:
        pool = auto_pool(samples.dimension) if method == "auto" else PUBLISHED_POOL
        names = (components or pool) if method in BLENDS else [method]
        costs: dict[str, float] = {}
        if method == "auto" and not components and is_large(samples):
            members = fit_large(samples, progress)
        else:
            members, costs = fit_members(samples, names, method != "auto", progress)
        for name, rival in (rivals or {}).items():
            members[name], costs[name] = WarpedKriging.condition(samples, rival), rival.cost
        scores = {
            name: Scores.of(samples.values, optimism(m.parameter_count, len(samples)) * m.errors)
            for name, m in members.items()
        }
        weights, held_out = _weigh(method, samples, members, costs)
        if method == "auto":
            earned = zip(members.items(), weights.at(samples.points[:1])[0], strict=True)
            members = dict(member for member, weight in earned if weight >= NEGLIGIBLE_WEIGHT)
            weights, held_out = _weigh(method, samples, members, costs)

        shares, listed = held_out.mean(axis=0), list(members.values())
        krigings = (listed[k] for k in np.argsort(-shares, kind="stable"))
        guide = next(
            (each for each in krigings if isinstance(each, WarpedKriging | Patchwork)), None
        )
        guide = guide or cls._blend(samples, "kriging", lambda _: progress(1.0)).guide
        member_errors = _errors(members)
        errors = (held_out * member_errors).sum(axis=1)
        flattery = optimism(shares @ [member.parameter_count for member in listed], len(samples))
        sd = _spread(guide.errors, guide.error_sd**2, errors, member_errors, held_out)
        scale = flattery**_INTERVAL_POWER * _covering_scale(errors / sd)
        checked = errors, scale * sd, flattery, scale
        return cls(samples, members, guide, weights, scores, *checked, samples.output)

    @property
    def kriging(self) -> WarpedKriging:
        """The guide if it is exact, and so has a joint posterior. Otherwise, its outline."""
        return self.guide.outline if isinstance(self.guide, Patchwork) else self.guide

    @property
    def left_out(self) -> Array:
        """The prediction at each sample without it, in the output's own unit."""
        return self._from_scale(self.samples.values - self.errors, self.error_sd)

    @property
    def result_sd(self) -> Array:
        """Of one result about its left-out prediction, on the scale. A mean has less noise."""
        return np.asarray(
            np.sqrt(self.error_sd**2 + self.guide.noise * (1 - 1 / self.samples.counts))
        )

    def scores(self) -> Scores:
        """R² and NMAE are on the output's scale, and the RMSE is in its own unit."""
        scores = Scores.of(self.samples.values, self.optimism * self.errors)
        if (scale := self.output.scale) == LINEAR:
            return scores
        errors = scale.inverse(self.samples.values) - self.left_out
        return replace(scores, rmse=self.optimism * float(np.sqrt(np.mean(errors**2))))

    def mean_weights(self) -> dict[str, float]:
        """Over the samples, each without its own vote."""
        weights = self.weights.at(self.samples.points, skip_own=True).mean(axis=0)
        return dict(zip(self.members, weights.tolist(), strict=True))

    def mean(self, points: Array) -> Array:
        return self.predict(points, with_sd=False).mean

    def predict(self, points: Array, with_sd: bool = True) -> Prediction:
        """In the output's own unit. On a logarithmic scale, the mean is really a median."""
        scaled, output = self.predict_on_scale(points, with_sd), self.output
        if output.scale == LINEAR and not output.is_limited:
            return scaled
        sd, low, high = np.zeros(len(points)), *self._range
        if (beyond := (scaled.mean < low) | (scaled.mean > high)).any() and output.scale != LINEAR:
            sd[beyond] = self.predict_on_scale(points[beyond]).sd
        mean, members = self._from_scale(scaled.mean, sd), output.from_scale(scaled.member_means)
        if scaled.sd is None:
            return Prediction(mean, None, members, scaled.weights)
        if output.is_two_valued:
            high = (mean - output.floor) / output.step
            sd = output.step * np.sqrt(np.maximum(high * (1 - high), 0))
            lower, upper = (output.floor + output.step * (high > p) for p in (0.975, 0.025))
        else:
            lower, upper = map(output.from_scale, scaled.interval())
            sd = (upper - lower) / (2 * Z95)
        ends = np.minimum(lower, mean), np.maximum(upper, mean)
        return Prediction(mean, sd, members, scaled.weights, ends)

    def _from_scale(self, scaled: Array, sd: Array) -> Array:
        """Past the samples' range, exponential growth is believed only as far as it is sure."""
        inverse, overshoot = self.output.scale.inverse, Z95 * sd * (self.output.scale != LINEAR)
        return self.output.limited(cautious_inverse(inverse, scaled, self._range, overshoot))

    @property
    def _range(self) -> Array:
        return np.array([self.samples.values.min(), self.samples.values.max()])

    def predict_on_scale(self, points: Array, with_sd: bool = True) -> Prediction:
        guided = self.guide.predict_result(points) if with_sd else None
        member_means = np.column_stack(
            [
                guided[0] if guided and member is self.guide else member.mean(points)
                for member in self.members.values()
            ]
        )
        weights = self.weights.at(points)
        mean = np.einsum("ij,ij->i", weights, member_means)
        sd = self.sd_scale * _spread(*guided, mean, member_means, weights) if guided else None
        return Prediction(mean, sd, member_means, weights)


def _weigh(
    method: str, samples: Samples, members: dict[str, Surrogate], costs: dict[str, float]
) -> tuple[Weights, Array]:
    rule, local_share = PUBLISHED.get(method, PUBLISHED["eg"])
    if method == "auto":
        flattery = np.array([optimism(m.parameter_count, len(samples)) for m in members.values()])
        known = np.array([costs.get(name, np.nan) for name in members])
        rule = partial(error_and_evidence, flattery, known)
    return Weights.fit(rule, local_share, samples.points, _errors(members))


def _errors(members: dict[str, Surrogate]) -> Array:
    return np.column_stack([member.errors for member in members.values()])


def _spread(guide: Array, variance: Array, blend: Array, members: Array, weights: Array) -> Array:
    """The unscaled sd. Only differences count, so errors may take the place of predictions."""
    disagreement = np.einsum("ij,ij->i", weights, (members - blend[:, None]) ** 2)
    return np.asarray(np.sqrt(variance + (guide - blend) ** 2 + disagreement))


def _covering_scale(standardised_errors: Array) -> float:
    """The factor on sd that covers these errors, widened as Student's t is for few of them."""
    sizes = np.abs(standardised_errors)
    observed = max(1.0, np.sqrt(np.mean(sizes**2)), np.quantile(sizes, 0.95) / Z95)
    return float(observed * stdtrit(len(sizes) - 1, 0.975) / Z95)

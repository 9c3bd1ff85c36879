"""The ways in which one level may rest on the level below, as candidates beside plain Krigings.

A candidate's cost is that of this level's results, given those below. So it compares with the cost
of a Kriging that ignores the level below, and such a Kriging wins if that level misleads.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.constants import RESOLUTION, SUBSET
from limen_core.fidelity.cokriging import Below, CoKriging
from limen_core.fidelity.tuning import TREND, tune
from limen_core.gp.kriging import Kriging
from limen_core.gp.structures import ROUGH, Structure
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.gp.warps import OutputWarp
from limen_core.problem.samples import Samples
from limen_core.problem.scales import LINEAR
from limen_core.progress import Progress, ignore

_LONG = 0.7  # a length scale, times √d, for a gap between levels that is simpler than either


@dataclass(frozen=True, kw_only=True)
class CoCandidate(Candidate):
    """A tuned co-Kriging. It is tuned afresh whenever either level changes, and never kept."""

    below: Below
    rho: float

    def condition(self, samples: Samples) -> Kriging:
        return CoKriging.above(self.below, self.warp.apply(samples), self.hyperparameters, self.rho)

    def tuned(
        self, samples: Samples, threshold: float | None = None, progress: Progress = ignore
    ) -> Self:
        return self


def candidates_above(models: Sequence[WarpedKriging], samples: Samples) -> list[CoCandidate]:
    """For each model of the level below: a smooth gap, one as intricate as it is, and a rough."""
    subset, found = samples.thinned(SUBSET), []
    if samples.bounds is not None or not np.ptp(subset.values):  # its results must be exact values
        return []
    for model in (model for model in models if np.ptp(model.latent.samples.values)):
        inherited = model.latent.hyperparameters.length_scales[: samples.dimension]
        long = np.full(samples.dimension, _LONG * np.sqrt(samples.dimension))
        gaps = {
            "squared_exponential": long,
            "matern52": np.minimum(inherited, 2 * long),
            ROUGH.kernel: np.minimum(inherited, long),
        }
        for below, warp in _scales(model, samples):
            log_jacobian = float(subset.jacobian_weights @ np.log(warp.slope(subset.values)))
            warped = warp.apply(subset)
            for kernel, length_scales in gaps.items():
                prior, rho, cost = tune(below, warped, kernel, length_scales)
                # No result can rule out the roughness of a gap that is too small to see.
                if (
                    kernel == ROUGH.kernel
                    and (prior.variance or 0) < (RESOLUTION * warped.span) ** 2
                ):
                    continue
                fields = Structure(kernel, TREND, output_warp=warp.form), prior, warp
                found.append(CoCandidate(*fields, cost - log_jacobian, below=below, rho=rho))
    return sorted(found, key=lambda candidate: candidate.cost)


def _scales(model: WarpedKriging, samples: Samples) -> Iterator[tuple[Below, OutputWarp]]:
    """The levels may be alike under the warp of the one below, or on this one's scale."""
    latent, warp, scale = (
        Below(WarpedKriging(model.latent, OutputWarp())),
        model.warp,
        samples.output.scale,
    )
    # A logarithm cannot take results of the other sign.
    takes = np.allclose(
        warp.inverse(warp.forward(samples.values)), samples.values, atol=1e-9 * samples.span
    )
    # A warp that hardly bends is an accident of tuning, and would spoil an exact linear relation.
    bends = np.ptp(np.log(warp.slope(model.results) / scale.slope(model.results))) > 0.1
    if takes and bends:
        yield latent, warp
    yield Below(model) if scale == LINEAR else latent, OutputWarp(base=scale)

"""How well a study's model predicts each of its own results without it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import Array
from limen_core.ensembles.scores import Scores, optimism
from limen_core.normal import Z95
from limen_core.posterior.output import OutputPosterior


@dataclass(frozen=True)
class Check:
    """Leave-one-out, of the most probable model of one output, at its n distinct points."""

    observed: Array  # (n,), in the output's own unit
    predicted: Array  # (n,)
    scores: Scores  # on the output's scale, allowing for settings that were tuned on all n
    covered: int  # results within their 95% intervals
    confidently_wrong: int  # results whose whole interval is on the other side of a threshold

    @classmethod
    def of(cls, output: OutputPosterior) -> Self:
        model = output.components[0]
        observed, scale, (mean, sd) = model.results, model.output.scale, model.left_out
        predicted, thresholds = observed - model.errors, output.partition.boundaries
        lowest, highest = mean - Z95 * sd, mean + Z95 * sd
        first, last = (
            np.searchsorted(model.latent_levels(thresholds), end) for end in (lowest, highest)
        )
        own, (lower, upper) = np.searchsorted(thresholds, observed), model.latent.samples.ranges.T
        values, flattery = scale.forward(observed), optimism(model.parameter_count, len(observed))
        return cls(
            observed,
            predicted,
            Scores.of(values, flattery * (values - scale.forward(predicted))),
            int(((lowest <= upper) & (lower <= highest)).sum()),
            int(((own < first) | (own > last)).sum()),
        )

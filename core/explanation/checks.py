"""How well a study's model predicts each of its own results without it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Array
from core.ensembles.scores import Scores, optimism
from core.normal import Z95
from core.posterior.output import OutputPosterior


@dataclass(frozen=True)
class Check:
    """Leave-one-out, of the most probable model of one output, at its n distinct points."""

    observed: Array  # (n,), in the output's own unit
    predicted: Array  # (n,)
    scores: Scores  # which allow for settings that were tuned on all n
    covered: int  # results within their 95% intervals
    confidently_wrong: int  # results whose whole interval is on the other side of a threshold

    @classmethod
    def of(cls, output: OutputPosterior) -> Self:
        model = output.components[0]
        values, (errors, sd) = model.latent.samples.values, model.latent.leave_one_out
        observed = model.warp.inverse(values)
        thresholds = model.warp.forward(output.partition.boundaries)
        own, lowest, highest = (
            np.searchsorted(thresholds, each)
            for each in (values, values - errors - Z95 * sd, values - errors + Z95 * sd)
        )
        return cls(
            observed,
            observed - model.errors,
            Scores.of(observed, optimism(model.parameter_count, len(values)) * model.errors),
            int((np.abs(errors) <= Z95 * sd).sum()),
            int(((own < lowest) | (own > highest)).sum()),
        )

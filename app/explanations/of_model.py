"""A trained model's output under input laws, in the user's names. It needs no database."""

import numpy as np

from limen_app.explanations.figures import figure, figures, ranked
from limen_app.explanations.schemas import (
    DistributionQuery,
    Histogram,
    OutputDistribution,
    Quantile,
)
from limen_app.models.schemas import Verdict
from limen_app.sample_sets.spaces import naming
from limen_app.studies.scope import measure_of
from limen_core.explanation import propagation
from limen_core.model import Model
from limen_core.problem.space import Space


def distribution(
    output: str, model: Model, verdict: Verdict, space: Space, query: DistributionQuery
) -> OutputDistribution:
    measure = measure_of(space, query.distributions or {}, query.correlation)
    rng = np.random.default_rng(0)
    with naming("These laws cannot be used under the model's constraints"):
        found = propagation.OutputDistribution.of(model, measure, np.array(query.quantile), rng)
    quantiles = zip(query.quantile, figures(found.quantiles), strict=True)
    effects = propagation.shapley_effects(model, measure, rng)
    return OutputDistribution(
        output=output,
        verdict=verdict,
        mean=figure(found.mean),
        sd=figure(found.sd),
        quantiles=[Quantile(level=level, **dict(value)) for level, value in quantiles],
        histogram=Histogram(edges=found.edges.tolist(), shares=figures(found.histogram)),
        shapley=ranked(space, effects) if effects else None,
        extrapolated=found.outside,
    )

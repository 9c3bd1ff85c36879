"""A trained model's output under input laws, in the user's names. It needs no database."""

import numpy as np

from app.explanations.figures import figure, figures, ranked
from app.explanations.schemas import DistributionQuery, Histogram, OutputDistribution, Quantile
from app.models.schemas import Verdict
from app.sample_sets.spaces import naming
from app.studies.scope import measure_of
from core.explanation import propagation
from core.model import Model
from core.problem.space import Space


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
        shapley=ranked(space.names, effects) if effects else None,
        extrapolated=found.outside,
    )

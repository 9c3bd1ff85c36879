"""How far a trained model can be trusted over its inputs' whole range."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from limen_core.arrays import Array
from limen_core.constants import POPULATION
from limen_core.ensembles.residuals import FEWEST_TO_JUDGE
from limen_core.ensembles.scores import Scores
from limen_core.model import Model
from limen_core.normal import Z95
from limen_core.problem.measure import Measure
from limen_core.problem.scales import LINEAR

Verdict = Literal["good", "rough", "poor", "unverified"]

_GOOD_R2, _USABLE_R2 = 0.9, 0.5
_ENOUGH = 50  # samples. With fewer, R² is itself so uncertain that `good` takes more of it.
_GOOD_IN_OWN_UNIT = 0.75  # the R² there of an output on a logarithmic scale
_MOST_SPARSENESS = 2.0  # since a table that leaves its box empty is seldom asked about all of it
_MOST_UNSEEN = 0.25  # of the predictions' variance, that may lie beyond the results' range


@dataclass(frozen=True)
class Assessment:
    """Leave-one-out errors speak only for where the samples are. So they are raised by as much as
    the model's intervals are wider over the measure than at the left-out samples.
    """

    scores: Scores  # as `Model.scores`
    optimism: float  # the RMSE over that of the leave-one-out errors
    verdict: Verdict
    fewest: int  # samples that a verdict needs
    unseen: bool = False  # it predicts a peak or a trough far beyond any result

    @classmethod
    def of(cls, model: Model, measure: Measure) -> Self:
        scores, count, scale = model.scores(), len(model.samples), model.output.scale
        fewest = max(FEWEST_TO_JUDGE, measure.dimension + 2)
        if scores.r2 is None or model.output.known:
            return cls(
                scores, model.optimism, "good" if model.output.known else "unverified", fewest
            )
        points = measure.points(measure.draw(POPULATION, np.random.default_rng(0)))
        on_scale, in_own_unit = _sparseness(model, points)
        r2, rmse = 1 - (1 - scores.r2) * on_scale**2, scores.rmse * in_own_unit
        own_r2 = 1 - (rmse / scale.inverse(model.samples.values).std()) ** 2
        good = 1 - r2 <= (1 - _GOOD_R2) * min(1, count / _ENOUGH) and own_r2 >= _GOOD_IN_OWN_UNIT
        unseen = _predicts_the_unseen(model, points)
        verdict: Verdict = "good" if good and not unseen else "rough"
        verdict = "unverified" if count < fewest else verdict
        verdict = "poor" if r2 < _USABLE_R2 else verdict
        raised = replace(scores, r2=r2, rmse=rmse)
        return cls(raised, model.optimism * in_own_unit, verdict, fewest, unseen)


def _predicts_the_unseen(model: Model, points: Array) -> bool:
    """No left-out result can check how far such a peak really goes."""
    mean, results = model.mean(points), model.output.scale.inverse(model.samples.values)
    excess = mean - mean.clip(results.min(), results.max())
    return bool(np.mean(excess**2) > _MOST_UNSEEN * max(mean.var(), results.var()))


def _sparseness(model: Model, points: Array) -> tuple[float, float]:
    """That factor, on the output's scale and in its own unit."""
    scaled, left_out = model.predict_on_scale(points), model.result_sd
    assert scaled.sd is not None
    ratio = _rms(scaled.sd) / _rms(left_out)
    held = own = min(ratio, _MOST_SPARSENESS)
    if model.output.scale != LINEAR:  # where an error grows with the value
        ends = np.array([model.output.from_scale(end) for end in scaled.interval()])
        reach = np.abs(ends - model.output.from_scale(scaled.mean)).max(axis=0) / Z95
        own *= _rms(reach) / _rms(left_out / model.output.scale.slope(model.left_out)) / ratio
    return max(1.0, held), max(1.0, own)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))

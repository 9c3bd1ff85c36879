"""The goal of a model that is accurate everywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array
from limen_core.constants import NODES, POPULATION
from limen_core.criteria.criterion import Criterion
from limen_core.criteria.squared_error import SquaredError
from limen_core.criteria.variance import IMSE
from limen_core.fidelity.model import fit_levels, samples_by_level
from limen_core.goals.goal import Estimate, Goal
from limen_core.model import Model
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.outputs import UNDECLARED, Output
from limen_core.problem.space import Space
from limen_core.progress import Progress


@dataclass(frozen=True, kw_only=True)
class TrainedOutput(OutputPosterior):
    """An output that is predicted by the model which training gives."""

    model: Model

    def predict(self, points: Array) -> tuple[Array, Array]:
        found = self.model.predict(points)
        assert found.sd is not None
        return found.mean, found.sd


@dataclass(frozen=True)
class Accuracy(Goal):
    """The least mean squared error over the measure, of each output beside its own variance.

    The estimate's `accuracy` has, for each column, the `rmse` that the trained model expects over
    the measure, and that as a `relative_error` of the output's standard deviation.
    Source: Sacks et al. (1989).
    """

    default_criterion = IMSE
    gives_intervals = False

    columns: list[int]

    @property
    def outputs(self) -> list[int]:
        return self.columns

    def next_runs(
        self,
        posterior: Posterior,
        history: History,
        domain: Domain,
        criterion: Criterion,
        count: int,
        rng: Generator,
        progress: Progress,
    ) -> Array:
        measure, to_points = domain.measure, domain.measure.space.to_points
        nodes = measure.from_normal(measure.draw(NODES, rng))
        # Far from the nodes too, and on the faces, where the best runs often lie.
        anywhere = domain.sample(NODES // 2, rng)
        shifted = domain.moved(nodes[: NODES // 2], 0.2 * rng.standard_normal(anywhere.shape))
        x = np.vstack([anywhere, shifted])
        error = SquaredError.of(
            posterior, to_points(nodes), to_points(x), to_points(history.pending)
        )
        chosen = []
        for made in range(count):
            progress(made / count)
            chosen.append(int(error.log_gains().argmax()))
            error = error.including(chosen[-1])
        return x[chosen]

    def answering(
        self, posterior: Posterior, history: History, space: Space, declared: Mapping[int, Output]
    ) -> Posterior:
        outputs: list[OutputPosterior] = []
        for j, output in zip(self.columns, posterior.outputs, strict=True):
            results = (
                history.x,
                history.y[:, j],
                history.noise_sd[:, j],
                declared.get(j, UNDECLARED),
            )
            model = fit_levels(samples_by_level(space, *results))
            outputs.append(
                TrainedOutput(output.components, output.weights, output.partition, model=model)
            )
        return replace(posterior, outputs=outputs)

    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        points, found = measure.points(measure.draw(POPULATION, rng)), {}
        for column, output in zip(self.columns, posterior.outputs, strict=True):
            assert isinstance(output, TrainedOutput)
            # The runs favour the edges, or cover only part of the measure. So neither their spread
            # nor their left-out errors stand for it, though those errors calibrate the model's sd.
            mean, sd = output.predict(points)
            rmse, spread = float(np.sqrt(np.mean(sd**2))), float(mean.std())
            varies = np.ptp(output.model.samples.values) and spread
            found[column] = {"rmse": rmse, "relative_error": rmse / spread if varies else None}
        return {"accuracy": found}

    def is_precise(self, posterior: Posterior, estimate: Estimate, precision: float) -> bool:
        return all(
            (each["relative_error"] or 0) <= precision for each in estimate["accuracy"].values()
        )

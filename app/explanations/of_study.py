"""Explains a fitted study in the user's names. It needs no database."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from limen import answers
from limen_app.errors import InvalidError
from limen_app.explanations.figures import figure, figures, ranked
from limen_app.explanations.schemas import (
    ConditionShare,
    Explanation,
    FailureRegion,
    Figure,
    LawEffect,
    OperatingWindow,
    Range,
    SetSide,
)
from limen_app.sample_sets import codec, points
from limen_app.sample_sets.rows import Rows
from limen_app.schemas import Coordinates
from limen_app.studies import predictions
from limen_app.studies.estimate_schemas import EstimateReply, StudyPredictions
from limen_app.studies.question import Question
from limen_core.arrays import Array
from limen_core.constants import POPULATION
from limen_core.explanation import failure
from limen_core.explanation.window import Window
from limen_core.goals.complement import Complement
from limen_core.goals.goal import Estimate
from limen_core.goals.level_set import LevelSet
from limen_core.posterior.study import Posterior
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.space import Input, Space

_OTHER_SIDE: dict[SetSide, SetSide] = {"inside": "outside", "outside": "inside"}


@dataclass(frozen=True)
class FittedStudy:
    """A study's model and estimate, with the question and the rows that they came from."""

    question: Question
    rows: Rows
    posterior: Posterior
    estimate: EstimateReply

    @cached_property
    def measure(self) -> Measure:
        return self.question.to_measure()

    @property
    def rarer_side(self) -> SetSide:
        return "inside" if (self.estimate.probability or 0) <= 0.5 else "outside"

    @property
    def safe_side(self) -> SetSide:
        """Where inputs have laws, that is taken to be the likelier one."""
        random = any(item.distribution for item in self.measure.space.inputs)
        return _OTHER_SIDE[self.rarer_side] if random else "inside"

    def predict(self, requested: list[Any] | Array) -> StudyPredictions:
        return predictions.at(requested, self.question, self.posterior, self.estimate)

    def explain(self, side: SetSide | None = None) -> Explanation:
        """By default, the rarer side of the set is taken for the failure."""
        side = side or self.rarer_side
        goal, names = self._goal(side, "An explanation"), self.measure.space.names
        found = failure.Failure.of(goal, self.posterior, self._history, self.measure, self._rng())
        if found is None:
            raise InvalidError(
                f"The model knows no point at which {self._event(side)} is likely, so there is "
                "nothing to explain yet. Further runs may find one."
            )
        estimate, importance = self._estimate(goal), ranked(self.measure.space, found.importance)
        conditions = zip(self.question.comparisons, figures(found.conditions), strict=True)
        effects = {names[j]: _law_effect(effect) for j, effect in found.laws.items()}
        return Explanation(
            **self._heading(side),
            probability=Figure(
                value=estimate["probability"], lower=estimate["lower"], upper=estimate["upper"]
            ),
            regions=[_region(region, self.measure.space) for region in found.regions],
            elsewhere=figure(found.elsewhere),
            conditions=[
                ConditionShare(event=self._event(side, [each]), output=each["output"], share=share)
                for each, share in conditions
            ],
            crashes=figure(found.crashes),
            importance=importance,
            laws={name: effects[name] for name in importance if name in effects},
        )

    def window(
        self,
        nominal: Mapping[str, Any] | None = None,
        side: SetSide = "inside",
        by_probability: bool = False,
    ) -> OperatingWindow:
        """`nominal` has values for any of the inputs, which the ranges will include."""
        goal, space, nominal = self._goal(side, "A window"), self.measure.space, nominal or {}
        if tie := next((part.text for part in space.allowed if part.is_equality), None):
            raise InvalidError(f"No ranges can keep {tie!r} at every point, so there is no window.")
        held, estimate = _nominal(nominal, space), self._estimate(goal)
        found = Window.of(
            goal, self.posterior, estimate, space, held, self.rows.x, self._rng(), by_probability
        )
        if found is None:
            where = "at the nominal values" if nominal else "anywhere"
            other = _OTHER_SIDE[side]
            raise InvalidError(
                f"There is no window, because the model is not sure that {self._event(side)} "
                f"{where}. Add runs, or for {self._event(other)} ask for the side `{other}`."
            )
        drawn = self.measure.from_normal(self.measure.draw(4 * POPULATION, self._rng()))
        random = any(item.distribution for item in space.inputs)
        return OperatingWindow(
            **self._heading(side),
            confidence=self.question.confidence,
            ranges={
                item.name: _range(item, lower, upper, nominal.get(item.name))
                for item, lower, upper in zip(space.inputs, *found.ends.tolist(), strict=True)
            },
            volume=found.volume,
            probability=found.holds(drawn).mean() if random else None,
            runs=found.holds(self.rows.x).sum(),
        )

    def without_crashes(self) -> Estimate:
        """The estimate if the outputs' models also hold where the simulator crashes."""
        posterior = replace(self.posterior, crashes=None)
        return self.question.to_goal().estimate(posterior, self._history, self.measure, self._rng())

    def _goal(self, side: SetSide, wanted: str) -> LevelSet:
        if isinstance(goal := self.question.to_goal(), LevelSet):
            return goal if side == "inside" else Complement.of(goal)
        if self.question.goal != "threshold":
            raise InvalidError(
                f"{wanted} needs a threshold, and this study's goal is {self.question.goal!r}. "
                "Start a study of a threshold on the same sample set, which can use the same runs."
            )
        raise InvalidError(
            f"{wanted} needs one event with one probability, and a robust study has one for each "
            "design. Start a plain study on the same sample set, with a design held fixed."
        )

    def _estimate(self, goal: LevelSet) -> Estimate:
        if not isinstance(goal, Complement):
            return self.estimate.model_dump()
        return goal.estimate(self.posterior, self._history, self.measure, self._rng())

    def _heading(self, side: SetSide) -> dict[str, Any]:
        shared = self.estimate.model_dump(include={"last_row", "stale_reason"})
        return shared | {"side": side, "event": self._event(side)}

    def _event(self, side: SetSide, conditions: list[dict[str, Any]] | None = None) -> str:
        study = {"conditions": conditions or self.question.comparisons}
        words = answers.event if side == "inside" else answers.opposite
        return words(study | {"combine": self.question.combine})

    @property
    def _history(self) -> History:
        rows = self.rows
        return History(rows.x, rows.y, rows.noise_sd, rows.x[:0], rows.x[:0])

    def _rng(self) -> Generator:
        return np.random.default_rng(self.question.seed)


def _region(region: failure.Region, space: Space) -> FailureRegion:
    def named(x: Array) -> Coordinates:
        x = np.where([item.whole for item in space.inputs], x.round(), x)
        return codec.coordinates(codec.to_bytes(x), space)

    factors = dict(zip(space.names, region.importance.tolist(), strict=True))
    return FailureRegion(
        share=figure(region.share),
        x=named(region.x.value),
        x_lower=named(region.x.lower),
        x_upper=named(region.x.upper),
        reliability_index=figure(region.reliability_index),
        importance=factors if region.importance.any() else None,
        runs=region.runs,
    )


def _law_effect(effect: failure.LawEffect) -> LawEffect:
    d_mean, d_sd = figures(effect.derivatives)
    mean_elasticity, sd_elasticity = figures(effect.elasticities)
    return LawEffect(
        mean=effect.mean,
        sd=effect.sd,
        d_mean=d_mean,
        d_sd=d_sd,
        mean_elasticity=mean_elasticity,
        sd_elasticity=sd_elasticity,
        halved=figure(effect.halved) if effect.halved else None,
    )


def _nominal(given: Mapping[str, Any], space: Space) -> Array:
    """With NaN for each input that is not given."""
    if unknown := [name for name in given if name not in space.names]:
        known = ", ".join(map(repr, space.names))
        raise InvalidError(
            f"There is no input {points.quoted(unknown[0])}. The inputs are {known}."
        )
    usual = codec.coordinates(codec.to_bytes(space.clip(np.zeros((1, len(space.names))))), space)
    x = points.to_x([usual | dict(given)], space, lambda _: "The nominal point")
    points.check_samples(x, space, lambda _: "The nominal point")
    return np.where([name in given for name in space.names], x[0], np.nan)


def _range(item: Input, lower: float, upper: float, nominal: Any) -> Range:
    if item.categories:
        return Range(categories=item.categories[int(lower) : int(upper) + 1], nominal=nominal)
    return Range(lower=codec.shown(item, lower), upper=codec.shown(item, upper), nominal=nominal)

"""A study that may run cheaper levels of its simulator, and answers about the last one.

The fidelity input is held at the last level in the study's space, so the goal, the measure and the
search are those of any study. Two things are added: co-Krigings join the last level's candidates,
and once the search has chosen a point, it is run at the level that gains most for its cost.
Source of that two-step choice: Le Gratiet and Cannamela (2015).
"""

import math
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from limen_core.arrays import Array
from limen_core.constants import DECISIVE
from limen_core.fast import cached_property
from limen_core.fidelity.candidates import CoCandidate, candidates_above
from limen_core.fidelity.levels import Levels, explained_shares, most_runs
from limen_core.goals.goal import Estimate
from limen_core.gp.selection import Selection, ranked
from limen_core.gp.warped import WarpedKriging
from limen_core.posterior.study import Posterior
from limen_core.problem.history import History
from limen_core.problem.samples import FEWEST_SAMPLES, Samples
from limen_core.progress import Progress, ignore
from limen_core.study import State, Study


@dataclass(frozen=True, kw_only=True)
class _Level(Study):
    """A study that sees one level's results, and whose models may rest on the level below."""

    below: "_Level | None"  # the nearest that has enough results
    every_level: History

    @cached_property
    def answer(self) -> Posterior:
        return self._answer_from(self.every_level)

    @cached_property
    def own_selections(self) -> list[Selection]:
        """Of the Krigings that ignore the level below. These are the warm start."""
        return Study.selections.func(self)

    @cached_property
    def selections(self) -> list[Selection]:
        if not (below := self.below):
            return self.own_selections
        each = self.own_selections, self.samples, below.selections, below.samples
        return list(map(_with_cokrigings, *each))

    def alongside(self, x: Array) -> Self:
        """With these runs pending too. With none, it keeps the models that it has fitted."""
        return replace(self, history=self.history.started(x)) if len(x) else self

    def _probe(self, past: History) -> Array | None:
        """A cheaper run shows what lies out there only to a model that rests on it."""
        modelled = filter(None, (selection.candidates for selection in self.selections))
        if not all(any(isinstance(c, CoCandidate) for c in each) for each in modelled):
            own = ~np.isnan(past.y).all(axis=1)
            past = replace(past, x=past.x[own], y=past.y[own], noise_sd=past.noise_sd[own])
        return super()._probe(past)

    @property
    def _can_model(self) -> bool:
        enough = self.sample_count >= Levels(self.domain).fewest
        return enough and any(np.ptp(samples.values) for samples in self.samples)


@dataclass(frozen=True, kw_only=True)
class MultiFidelityStudy(Study):
    """A `Study` of a space that has a fidelity input. Its warm start is each level's in turn."""

    cost_left: float = math.inf  # an ask gives fewer runs if this cannot pay for them
    runs_cheaper: bool = True  # or only learns from the cheaper runs that it is given

    def ask(self, count: int = 1, progress: Progress = ignore) -> tuple[Array, Self]:
        levels, last, state = Levels(self.domain), self._levels[-1], self.state
        rng = np.random.default_rng([self.seed, state.asked])
        x = self.history.x[:0]
        if not most_runs(levels.costs, self.cost_left):
            return x, self
        if self.runs_cheaper and count < self.domain.room:
            x = levels.design(self.history, count, self.initial_size - state.asked, self.seed, rng)
        if len(x) < count:
            chosen, asked = last.alongside(levels.at(x, levels.last)).ask(count - len(x), progress)
            if asked.state.stopped:
                return x[:0], replace(self, state=replace(asked.state, warm_start=state.warm_start))
            x = np.vstack([x, self._at_their_levels(chosen, x, asked.state)])
            state = replace(asked.state, warm_start=self._warm_start)
        if not np.array_equal(paid := levels.affordable(x, self.cost_left), x):
            earlier = np.vstack([self.history.taken, paid[:-1]])
            x = np.vstack([paid[:-1], self._without_repeats(paid[-1:], earlier, rng)])
        return x, replace(
            self,
            history=self.history.started(x),
            state=replace(state, asked=self.state.asked + len(x)),
            cost_left=self.cost_left - self.domain.measure.space.cost(x),
        )

    @cached_property
    def estimate(self) -> Estimate | None:
        return self._levels[-1].estimate

    @cached_property
    def posterior(self) -> Posterior:
        return self._levels[-1].posterior

    @cached_property
    def answer(self) -> Posterior:
        return self._levels[-1].answer

    @cached_property
    def judged_state(self) -> State:
        return replace(self._levels[-1].judged_state, warm_start=self.state.warm_start)

    @cached_property
    def samples(self) -> list[Samples]:
        return self._levels[-1].samples

    @cached_property
    def sample_count(self) -> int:
        return self._levels[-1].sample_count

    def _at_their_levels(self, x: Array, alongside: Array, state: State) -> Array:
        """Only the last level's results can confirm a precision, or use up a list of candidates."""
        last = self._levels[-1]
        settling = state.precise_since or len(x) + len(alongside) >= self.domain.room
        if settling or not (self.runs_cheaper and last.below and last._can_model):
            return x
        levels = Levels(self.domain)
        modelled = [k for k, level in enumerate(self._levels) if _has_model(level)]
        shares = np.zeros((len(x), len(levels.costs)))
        points = self.domain.measure.space.to_points(x)
        shares[:, modelled] = explained_shares(last.posterior, points, len(modelled))
        return levels.cheapest_gain(x, shares, self.history.started(alongside))

    @cached_property
    def _levels(self) -> list[_Level]:
        levels, outputs, found = Levels(self.domain), len(self.goal.outputs), list[_Level]()
        settings = {item.name: getattr(self, item.name) for item in fields(Study)}
        for level in range(len(levels.costs)):
            earlier = (self.state.warm_start or [])[level * outputs : (level + 1) * outputs]
            settings |= {
                "history": levels.seen_at(self.history, level),
                "state": replace(self.state, warm_start=earlier or None),
                "initial_size": 0 if self.runs_cheaper else self.initial_size,
            }
            below = next(filter(_has_model, found[::-1]), None)
            found.append(_Level(**settings, below=below, every_level=self.history))
        return found

    @property
    def _warm_start(self) -> list[Selection | None]:
        none = [None] * len(self.goal.outputs)
        each = (level.own_selections if _has_model(level) else none for level in self._levels)
        return [selection for selections in each for selection in selections]


def _has_model(level: _Level) -> bool:
    return level.sample_count >= FEWEST_SAMPLES


def _with_cokrigings(own: Selection, samples: Samples, below: Selection, of: Samples) -> Selection:
    """Each kind of model stays only while the other has not beaten it decisively."""
    if not own.candidates:  # a formula
        return own
    found = ranked(candidates_above([WarpedKriging.condition(of, below.candidates[0])], samples))
    cokrigings = [each for each in found if each.cost < found[0].cost + DECISIVE]
    kinds = [kind for kind in (own.candidates, cokrigings) if kind]
    least = min(kind[0].cost for kind in kinds)
    kept = [candidate for kind in kinds if kind[0].cost < least + DECISIVE for candidate in kind]
    return replace(own, candidates=sorted(kept, key=lambda candidate: candidate.cost))

"""A study: ask it where to run, tell it the results, and read its estimate.

From a tell to the next point:

1. `samples` merges repeated rows, and finds what kind of result each watched output gives.
2. `selections` retunes each output's Gaussian processes, from the warm start in `state`.
3. The plausible ones are conditioned on the samples, which gives a `Posterior`.
4. The goal may call for a probe of where the models only extrapolate. If not, it names targets.
5. `Search` maximises the criterion over the domain, given the runs that are pending.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.criteria.criterion import Criterion
from limen_core.fast import cached_property
from limen_core.goals.goal import Estimate, Goal
from limen_core.gp.recognition import observed
from limen_core.gp.selection import Selection
from limen_core.gp.tuning import Candidate
from limen_core.large.relevance import relevant_rows
from limen_core.posterior.crashes import CrashRegion
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.outputs import UNDECLARED, Output
from limen_core.problem.samples import FEWEST_SAMPLES, Samples
from limen_core.progress import Progress, ignore
from limen_core.search import Search

# A model can be wrongly sure, so a precision must survive this many further results.
_CONFIRMATIONS = 2


@dataclass(frozen=True)
class State:
    """What a study carries from one ask to the next, apart from its history.

    Only `ask` changes it, so looking at an estimate never changes the next point.
    """

    asked: int = 0  # how many points the study has handed out
    warm_start: Sequence[Selection | None] | None = None  # for each output that the goal watches
    precise_since: int | None = None  # the number of samples from which the precision has held
    stopped: bool = False  # on precision, as of the last ask


@dataclass(frozen=True)
class Study:
    """Sequential design of runs for one goal. It is immutable: `ask` and `tell` return the next.

    The same settings, history and state give the same points, so saving the last two is enough to
    go on later. Runs are x (m, inputs), and results are y (m, outputs).
    """

    goal: Goal
    domain: Domain
    history: History
    criterion: Criterion | None = None  # by default, the goal's
    initial_size: int = 0  # the study's first so many points only fill space
    precision: float | None = None  # at which to stop
    seed: int = 0
    state: State = field(default_factory=State)
    declared: Mapping[int, Output] = field(default_factory=dict)  # by column of y

    def ask(self, count: int = 1, progress: Progress = ignore) -> tuple[Array, Self]:
        """The next runs, and the study with those pending. There are none once it has stopped."""
        state, rng = self.state, np.random.default_rng([self.seed, self.state.asked])
        filling = min(count, max(0, self.initial_size - state.asked)) if self._can_model else count
        x = self._fill_space(filling, rng)
        if filling < count:
            if (state := self.judged_state).stopped:
                return x[:0], replace(self, state=state)
            x = np.vstack([x, self._probes(count - filling, x, state)])
            if len(x) < count:
                x = np.vstack([x, self._search(count - len(x), x, rng, progress)])
            state = replace(state, warm_start=self.selections)
        state = replace(state, asked=state.asked + count)
        return x, replace(self, history=self.history.started(x), state=state)

    def tell(self, x: Array, y: Array, noise_sd: Array | float = np.nan) -> Self:
        """With these results, asked for or not. A watched output that is not finite is a crash."""
        y = y.reshape(len(x), self.history.y.shape[1]).astype(float)
        for j, output in self.declared.items():
            if output.known:
                y[:, j] = output.known(self.domain.measure.space.to_points(x))
        ran = np.asarray(np.isfinite(y[:, self.goal.outputs]).all(axis=1))
        noise = np.full(y.T.shape, np.transpose(noise_sd)).T
        return replace(self, history=self.history.finished(x, y, noise, ran))

    @cached_property
    def estimate(self) -> Estimate | None:
        """The goal's answer so far, or None while there are too few results."""
        if self.sample_count < FEWEST_SAMPLES:
            return None
        past = replace(self._runs, pending=self.history.pending[:0])
        if (probe := self._probe(past)) is None:
            return self._modelled
        return self.goal.awaiting(probe, self.answer, self._modelled, past.x, self.domain.measure)

    @cached_property
    def posterior(self) -> Posterior:
        """With every plausible model of each output."""
        return self._condition([selection.candidates for selection in self.selections])

    @cached_property
    def answer(self) -> Posterior:
        """The posterior that the estimate and predictions come from."""
        return self._answer_from(self.history)

    @cached_property
    def judged_state(self) -> State:
        """The state, with the stop on precision judged on the results as they are now."""
        since, count = None, self.sample_count
        if self.precision and self._can_model and count >= FEWEST_SAMPLES:
            precise = self.goal.is_precise(self.posterior, self._modelled, self.precision)
            since = min(self.state.precise_since or count, count) if precise else None
        stopped = since is not None and count >= since + _CONFIRMATIONS
        stopped = stopped and self._probe(self._runs) is None
        return replace(self.state, precise_since=since, stopped=stopped)

    @cached_property
    def selections(self) -> list[Selection]:
        """For each output that the goal watches."""
        update = partial(Selection.updated, thorough=self.goal.gives_intervals)
        left_out = (~self._used).sum(axis=0).tolist()
        return list(map(update, self._earlier, self.samples, self._thresholds, left_out))

    @cached_property
    def samples(self) -> list[Samples]:
        """For each output that the goal watches."""
        goal, past, merged = self.goal, self.history, []
        points = self.domain.measure.space.to_points(past.x)
        each = zip(goal.outputs, goal.partitions, self._used.T, self._earlier, strict=True)
        for j, partition, used, last in each:
            values, output = np.where(used, past.y[:, j], np.nan), self.declared.get(j, UNDECLARED)
            output = last.keeping_scale(output, past.y[:, j]) if last else output
            results = points, values, past.noise_sd[:, j], output
            merged.append(observed(*results, partition.thresholds, goal.placeholder_ends))
        return merged

    @cached_property
    def sample_count(self) -> int:
        """Of the output that has the fewest, with those that a large set's models leave out."""
        unused = (len(np.unique(self.history.x[~used], axis=0)) for used in self._used.T)
        return min(len(samples) + more for samples, more in zip(self.samples, unused, strict=True))

    @cached_property
    def _used(self) -> Mask:
        """The results that models are given, (rows, watched outputs)."""
        goal, points = self.goal, self.domain.measure.space.to_points(self.history.x)
        declared = [self.declared.get(j, UNDECLARED) for j in goal.outputs]
        return relevant_rows(points, self.history.y[:, goal.outputs], declared, goal.partitions)

    @cached_property
    def _runs(self) -> History:
        return self.history.only(np.asarray(self._used.any(axis=1)))

    @cached_property
    def _modelled(self) -> Estimate:
        """The estimate, if the models' word is taken where they only extrapolate."""
        rng = np.random.default_rng(self.seed)
        return self.goal.estimate(self.answer, self._runs, self.domain.measure, rng)

    @property
    def _earlier(self) -> Sequence[Selection | None]:
        return self.state.warm_start or [None] * len(self.goal.outputs)

    @property
    def _can_model(self) -> bool:
        """Until the results vary, and outnumber a plane's coefficients, filling space is better."""
        enough = self.sample_count > self.domain.measure.dimension + 1
        return enough and any(np.ptp(samples.values) for samples in self.samples)

    @property
    def _thresholds(self) -> list[float | None]:
        """For each output, the value around which a warp may spread the results out."""
        each = (partition.thresholds for partition in self.goal.partitions)
        return [float(thresholds.mean()) if len(thresholds) else None for thresholds in each]

    def _answer_from(self, runs: History) -> Posterior:
        return self.goal.answering(self.posterior, runs, self.domain.measure.space, self.declared)

    def _condition(self, candidates: Sequence[Sequence[Candidate]]) -> Posterior:
        outputs = list(map(OutputPosterior.of, self.samples, candidates, self.goal.partitions))
        if not len(self.history.crashed):
            return Posterior(outputs)
        crashed = self.domain.measure.space.to_points(self.history.crashed)
        return Posterior(outputs, CrashRegion.fit(crashed, self.samples[0].points))

    def _fill_space(self, count: int, rng: Generator) -> Array:
        """The next rows of a Latin hypercube, unless there are others' runs. Then, the gaps."""
        taken, asked = self.history.taken, self.state.asked
        x = taken[:0]
        if count and len(taken) <= asked < self.initial_size:
            x = self.domain.design(self.initial_size, self.seed)[asked : asked + count]
        if len(x) < count:
            x = np.vstack([x, self.domain.fill_gaps(np.vstack([taken, x]), count - len(x), rng)])
        return self._without_repeats(x, taken, rng) if count else x

    def _probes(self, count: int, alongside: Array, state: State) -> Array:
        """Up to every other run, so that the model learns as it goes, or all once it is precise."""
        first, x = state.asked + len(alongside), alongside[:0]
        most = count if state.precise_since else (first + count) // 2 - first // 2
        while len(x) < most:
            if (new := self._probe(self._runs.started(np.vstack([alongside, x])))) is None:
                break
            x = np.vstack([x, new])
        return x

    def _probe(self, past: History) -> Array | None:
        """A study with a criterion of the user's choosing makes only that criterion's runs."""
        if self.criterion not in (None, self.goal.default_criterion):
            return None
        rng = np.random.default_rng([self.seed, len(past.taken)])
        x = self.goal.probe(self.posterior.sketched, past, self.domain, rng)
        return x if x is None else self._without_repeats(x, past.taken, rng)

    def _search(self, count: int, alongside: Array, rng: Generator, progress: Progress) -> Array:
        """`alongside` are runs about to be handed out with these."""
        past = self._runs.started(alongside)
        posterior = self.posterior
        criterion = self.criterion or self.goal.default_criterion
        own = self.goal.next_runs(posterior, past, self.domain, criterion, count, rng, progress)
        if own is not None:
            x = own
        elif targets := self.goal.targets(posterior.sketched):
            search = Search(targets, criterion, self.domain, posterior.avoidance, past.x, rng)
            x = search.best(count, past.pending, progress)
        else:
            x = self.domain.fill_gaps(past.taken, count, rng)
        # Noise that is only inferred may be a jump, and a repeat would then teach nothing.
        noisy = any(samples.noisy for samples in self.samples)
        taken = self.history.started(alongside).taken
        barred = np.vstack([past.pending, past.crashed]) if noisy else taken
        return self._without_repeats(x, barred, rng)

    def _without_repeats(self, x: Array, taken: Array, rng: Generator) -> Array:
        """Whole numbers, corners and a model with nothing left to learn can all repeat a run."""
        runs = np.vstack([taken, self.domain.rounded(x)])
        repeated = np.ones(len(runs), dtype=bool)
        repeated[np.unique(runs, axis=0, return_index=True)[1]] = False
        repeated[: len(taken)] = False
        if repeated.any():
            gaps = self.domain.fill_gaps(runs[~repeated], int(repeated.sum()), rng)
            runs[repeated] = self.domain.rounded(gaps)
        return runs[len(taken) :]

"""A study at one moment, as plain data, and what a child process computes from that."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from app.sample_sets import codec
from app.sample_sets.rows import Rows
from app.storage.archive import pack, unpack
from app.studies.estimate_schemas import BestPoint, EstimateReply
from app.studies.question import Question
from core.arrays import Array
from core.excursion.estimate import CONFIRMATIONS, Estimate
from core.excursion.learner import History, Learner
from core.excursion.model import ExcursionModel
from core.progress import Progress
from core.samples import FEWEST_SAMPLES
from core.space import Space

# Two points are as good as one if they are this much closer to each other than to any known point.
_TWIN_RATIO = 0.2


@dataclass(frozen=True)
class Demand:
    """The new points that the queued asks need."""

    count: int = 0
    filling: int = 0  # how many of them belong to the initial design
    design_size: int = 0  # of the Latin hypercube; with none, the design fills gaps
    handed_out: int = 0  # the study's trials so far


@dataclass(frozen=True)
class Verdict:
    """Whether the study may stop on its precision."""

    since: int | None = None  # the sample count from which the precision has been met
    enough: bool = False


@dataclass(frozen=True)
class Plan:
    """The points to hand out. Each has a clearance: its distance from every known point."""

    points: list[bytes] = field(default_factory=list)
    clearances: list[float] = field(default_factory=list)
    warm_start: bytes | None = None

    def apart_from(self, rivals: list[bytes], space: Space) -> list[bytes]:
        """The points that have no twin among those that other studies chose meanwhile."""
        if not (rivals and self.points):
            return list(self.points)
        ours, theirs = (
            space.to_unit(codec.decode(x, len(space.inputs))) for x in (self.points, rivals)
        )
        apart = cdist(ours, theirs).min(axis=1) >= _TWIN_RATIO * np.array(self.clearances)
        return [point for point, kept in zip(self.points, apart, strict=True) if kept]


@dataclass(frozen=True)
class Findings:
    """The estimate and its model or, with too few results, why there is none."""

    last_row: int
    estimate: EstimateReply | None = None
    archive: bytes | None = None
    error: str | None = None


Result = Verdict | Plan | Findings


@dataclass(frozen=True)
class Snapshot:
    """What the study knows, and what is wanted of it."""

    question: Question
    last_row: int
    seen: Rows
    pending: Array  # points with no result, of any study of the set
    crashed: Array
    warm_start: bytes | None
    precise_since: int | None  # from the last verdict
    demand: Demand | None = None
    judge: bool = False  # whether a verdict is wanted even with no demand
    analyse: bool = False

    def as_of(self, last_row: int, crashes: int) -> Self:
        """The study when the set ended at `last_row`, with its first few crashes."""
        kept = self.seen.numbers <= last_row
        seen = Rows(*(column[kept] for column in vars(self.seen).values()))
        crashed = self.crashed[:crashes]
        return replace(self, last_row=last_row, seen=seen, crashed=crashed, warm_start=None)

    def compute(self, progress: Progress) -> Iterator[Result]:
        """Each result is yielded once it is known, so that asks do not wait for the analysis."""
        step, demand, stopped = _Step(self), self.demand, False
        steered = demand is not None and demand.count > demand.filling
        if self.question.precision and (self.judge or steered):
            yield (verdict := step.judge())
            stopped = verdict.enough
        if demand is not None:
            yield step.plan(demand, progress) if demand.count and not stopped else Plan()
        if self.analyse:
            yield step.analyse()


class _Step:
    """One fit, which the verdict, the plan and the analysis share."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._question, seen = snapshot, snapshot.question, snapshot.seen
        self._learner = Learner(
            self._question.to_goal(),
            self._question.to_measure(),
            History(seen.x, seen.y, seen.noise_sd, snapshot.pending, snapshot.crashed),
            unpack(snapshot.warm_start) if snapshot.warm_start else None,
        )
        self._space = self._learner.measure.space
        self._sample_count = min(map(len, self._learner.samples))
        self._estimate: Estimate | None = None

    def judge(self) -> Verdict:
        precision, count = self._question.precision, self._sample_count
        if not (precision and self._learner.can_steer and self._measured().is_within(precision)):
            return Verdict()
        # A model can be wrongly sure, so the precision must survive further results.
        since = min(self._snapshot.precise_since or count, count)
        return Verdict(since, count >= since + CONFIRMATIONS)

    def plan(self, demand: Demand, progress: Progress) -> Plan:
        learner, seed, warm_start = self._learner, self._question.seed, None
        filling = demand.filling if learner.can_steer else demand.count
        x = learner.fill(filling, demand.design_size, demand.handed_out, seed)
        if more := demand.count - filling:
            rng = np.random.default_rng([seed, demand.handed_out])
            x = np.vstack([x, learner.steer(self._question.criterion, more, rng, x, progress)])
            warm_start = pack(learner.tunings)
        return Plan(codec.encode(x), self._clearances(x), warm_start)

    def analyse(self) -> Findings:
        seen, last_row = self._snapshot.seen, self._snapshot.last_row
        if self._sample_count < FEWEST_SAMPLES:
            needed = f"An estimate needs results at {FEWEST_SAMPLES} or more distinct points"
            return Findings(last_row, error=f"{needed}, and the study has {self._sample_count}.")
        basis = {"sample_count": self._sample_count, "last_row": last_row}
        if isinstance(self._learner.model, ExcursionModel):
            found = self._measured()
            reply = EstimateReply(**basis, **vars(found), reliability_index=found.reliability_index)
        else:
            index, y, mean = self._learner.best_row()
            x = codec.coordinates(codec.to_bytes(seen.x[index]), self._space)
            best = BestPoint(row=seen.numbers[index], x=x, y=y, mean=mean)
            reply = EstimateReply(**basis, best=best)
        return Findings(last_row, reply, pack(self._learner.model))

    def _measured(self) -> Estimate:
        if self._estimate is None:
            rng = np.random.default_rng(self._question.seed)
            self._estimate = self._learner.estimate(self._question.confidence, rng)
        return self._estimate

    def _clearances(self, x: Array) -> list[float]:
        past = self._snapshot
        known = self._space.to_unit(np.vstack([x, past.seen.x, past.pending, past.crashed]))
        return [
            float(np.delete(cdist(known[[index]], known), index).min(initial=1.0))
            for index in range(len(x))
        ]

"""A study at one moment, as plain data, and what a child process computes from that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from limen_app.sample_sets import codec
from limen_app.sample_sets.rows import Rows
from limen_app.storage.archive import pack, unpack
from limen_app.studies import robust, scope_notes
from limen_app.studies.estimate_schemas import EstimateReply
from limen_app.studies.question import Question
from limen_app.studies.robust_schemas import Robust
from limen_core.arrays import Array
from limen_core.goals.goal import Estimate
from limen_core.problem.history import History
from limen_core.problem.samples import FEWEST_SAMPLES
from limen_core.problem.space import Space
from limen_core.progress import Progress
from limen_core.study import State, Study

# Two points are as good as one if they are this much closer to each other than to any known point.
_TWIN_RATIO = 0.2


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
    trial_limit: int | None = None  # if no points are left after these

    def apart_from(self, rivals: list[bytes], space: Space) -> list[bytes]:
        """The points that have no twin among those that other studies chose meanwhile."""
        if not (rivals and self.points):
            return list(self.points)
        ours, theirs = (
            space.to_points(codec.decode(x, len(space.inputs))) for x in (self.points, rivals)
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
    handed_out: int  # the study's trials so far
    cost_left: float = math.inf  # of the budget
    demand: int | None = None  # how many new points the queued asks need, if there are any asks
    judge: bool = False  # whether a verdict is wanted even with no demand
    analyse: bool = False

    def as_of(self, last_row: int, crashes: int) -> Self:
        """The study when the set ended at `last_row`, with its first few crashes."""
        seen, crashed = self.seen.take(self.seen.numbers <= last_row), self.crashed[:crashes]
        return replace(self, last_row=last_row, seen=seen, crashed=crashed, warm_start=None)

    def compute(self, progress: Progress) -> Iterator[Result]:
        """Each result is yielded once it is known, so that asks do not wait for the analysis."""
        seen, warm_start = self.seen, unpack(self.warm_start) if self.warm_start else None
        crashed = np.vstack([self.crashed, seen.failed(self.question.watched_columns)])
        # All three share the one fit that this study makes.
        study = self.question.to_study(
            History(seen.x, seen.y, seen.noise_sd, self.pending, crashed),
            State(self.handed_out, warm_start, self.precise_since),
            self.cost_left,
        )
        plan, judged = Plan(), study.judged_state if self.judge else None
        if (count := int(min(self.demand or 0, study.domain.room))) and not (
            judged and judged.stopped
        ):
            x, asked = study.ask(count, progress)
            packed = pack(asked.state.warm_start) if asked.state.warm_start else None
            plan = Plan(codec.encode(x), _clearances(x, study), packed)
            # An ask that only fills space judges nothing, so it must not undo a judgement.
            judged = judged or asked.state
        if len(plan.points) == study.domain.room:
            plan = replace(plan, trial_limit=self.handed_out + len(plan.points))
        if judged and self.question.precision:
            yield Verdict(judged.precise_since, judged.stopped)
        if self.demand is not None:
            yield plan
        if self.analyse:
            yield self._findings(study)

    def _findings(self, study: Study) -> Findings:
        if study.estimate is None:
            needed = f"An estimate needs results at {FEWEST_SAMPLES} or more distinct points"
            error = f"{needed}, and the study has {study.sample_count}."
            return Findings(self.last_row, error=error)
        fields = dict(study.estimate)
        for name in {"best", "nearest"} & set(fields):
            fields[name] = fields[name] | self._located(fields[name], study)
        if errors := fields.get("accuracy"):
            fields["accuracy"] = {self.question.output_names[j]: errors[j] for j in errors}
        if "nearest" in fields:
            kind = "design" if self.question.robust else "run"
            fields["reason"] = f"No {kind} is known to meet the conditions, so there is no best."
        if self.question.goal == "threshold" and not self.question.robust:
            fields["meaning"] = robust.meaning(study.domain.measure)
        limit = Robust(**self.question.robust).limit if self.question.robust else None
        relations = self.question.noticed if self.question.keep_relations else []
        fields["notes"] = [
            *scope_notes.on_cut_off(fields, limit),
            *scope_notes.on_unreached(fields, limit),
            *scope_notes.on_relations(relations, kept=True),
        ]
        reply = EstimateReply(sample_count=study.sample_count, last_row=self.last_row, **fields)
        return Findings(self.last_row, reply, pack(study.answer))

    def _located(self, best: Estimate, study: Study) -> dict[str, object]:
        if "design" in best:
            return {
                "x": codec.coordinates(codec.to_bytes(best["design"]), self.question.to_subject())
            }
        index = best["index"]
        results = zip(self.question.output_names, self.seen.y[index].tolist(), strict=True)
        return {
            "row": self.seen.numbers[index],
            "x": codec.coordinates(codec.to_bytes(self.seen.x[index]), study.domain.measure.space),
            "outputs": {name: y for name, y in results if not np.isnan(y)},
        }


def _clearances(x: Array, study: Study) -> list[float]:
    known = study.domain.measure.space.to_points(np.vstack([x, study.history.taken]))
    return [
        float(np.delete(cdist(known[[index]], known), index).min(initial=1.0))
        for index in range(len(x))
    ]

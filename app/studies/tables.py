"""A study hands out trials. Each time a trial is handed out, in answer to an ask, is an attempt."""

from math import inf
from typing import Any, ClassVar

from sqlalchemy import JSON, ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from limen_app.sample_sets.spaces import HasSpace, build
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.schema import Document, Resource, Table
from limen_app.studies import scope_notes
from limen_app.studies.schemas import FailureSide, StudyGoal, StudyStatus
from limen_app.studies.trial_schemas import AskStatus, AttemptStatus, TrialStatus
from limen_core.fidelity.levels import most_runs
from limen_core.problem.space import Space


def _owner(column: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


class Study(HasSpace, Resource):
    """Whoever changes a study, or anything that belongs to it, first locks this row."""

    __tablename__ = "studies"
    noun = "study"

    name: Mapped[str | None]
    sample_set_id: Mapped[str] = mapped_column(ForeignKey(SampleSet.id), index=True)
    goal: Mapped[StudyGoal] = mapped_column(Text)
    # An output, a threshold and a side each. An objective is first, and has no threshold.
    comparisons: Mapped[list[Document]]
    combine: Mapped[str]
    robust: Mapped[Document | None]
    failure_side: Mapped[FailureSide] = mapped_column(Text)
    distributions: Mapped[Document]
    correlation: Mapped[list[list[float]] | None] = mapped_column(JSON(none_as_null=True))
    noticed: Mapped[list[str]] = mapped_column(server_default="[]")
    keep_relations: Mapped[bool] = mapped_column(server_default="0")
    fixed: Mapped[Document] = mapped_column(server_default="{}")
    candidates: Mapped[list[Document] | None] = mapped_column(JSON(none_as_null=True))
    precision: Mapped[float | None]
    confidence: Mapped[float]
    criterion: Mapped[str]
    seed: Mapped[int]
    initial_size: Mapped[int]
    budget: Mapped[int]
    lease_seconds: Mapped[float]
    max_attempts: Mapped[int]

    starting_rows: Mapped[int]
    cost_spent: Mapped[
        float | None
    ]  # on those rows and the trials, if there are levels of fidelity
    trial_count: Mapped[int] = mapped_column(default=0)
    running_trials: Mapped[int] = mapped_column(default=0)
    waiting_trials: Mapped[int] = mapped_column(default=0)
    completed_trials: Mapped[int] = mapped_column(default=0)
    failure_streak: Mapped[int] = mapped_column(default=0)
    failure_changes: Mapped[int] = mapped_column(default=0)  # from before sets counted them
    question_changes: Mapped[int] = mapped_column(default=0, server_default="0")
    trial_limit: Mapped[int | None]  # the count of trials at which its candidates run out
    pause_reason: Mapped[str | None]
    paused_by_failures: Mapped[bool] = mapped_column(default=False)
    precise_since: Mapped[int | None]  # the sample count from which `precision` has been met
    precise_enough: Mapped[bool] = mapped_column(default=False)
    precise_revision: Mapped[int | None]  # at which those two were judged

    job_id: Mapped[str | None]  # the one job that may work on the study
    wanted_revision: Mapped[int | None]  # of the analysis that someone is waiting for
    history_wanted: Mapped[bool] = mapped_column(default=False)
    # Only asks move the warm start, so looking at an estimate never changes the next point.
    warm_start: Mapped[bytes | None] = mapped_column(deferred=True)
    warm_start_exclusions: Mapped[int] = mapped_column(default=0)

    sample_set: Mapped[SampleSet] = relationship()

    @property
    def conditions(self) -> list[Document]:
        return [each for each in self.comparisons if each["threshold"] is not None]

    @property
    def watched_outputs(self) -> list[str]:
        return list(dict.fromkeys(comparison["output"] for comparison in self.comparisons))

    @property
    def output(self) -> str:
        return self.watched_outputs[0]

    @property
    def threshold(self) -> Any:
        return self.comparisons[0]["threshold"]

    @property
    def side(self) -> Any:
        return self.comparisons[0]["side"]

    def _to_space(self) -> Space:
        kept = self.noticed if self.keep_relations else []
        return build(self.inputs, [*self.allowed, *kept], self.fixed)

    @property
    def notes(self) -> list[str]:
        return scope_notes.on_study(self.inputs, self.sample_set.inputs) + scope_notes.on_relations(
            self.noticed, self.keep_relations
        )

    @property
    def input_names(self) -> list[str]:
        return self.sample_set.space.names

    @property
    def uncertain_names(self) -> list[str]:
        return [item.name for item in self.space.inputs if item.uncertain]

    @property
    def design_names(self) -> list[str]:
        uncertain = self.uncertain_names
        return [name for name in self.input_names if name not in uncertain]

    @property
    def output_names(self) -> list[str]:
        return self.sample_set.output_names

    @property
    def outputs(self) -> list[Document]:
        return self.sample_set.outputs

    @property
    def formulas(self) -> dict[str, str]:
        return self.sample_set.formulas

    @property
    def result_names(self) -> list[str]:
        return [name for name in self.output_names if name not in self.formulas]

    @property
    def open_trials(self) -> int:
        return self.running_trials + self.waiting_trials

    @property
    def budget_unit(self) -> str:
        return "runs" if self.cost_spent is None else "cost"

    @property
    def spent(self) -> float:
        if self.cost_spent is None:
            return self.starting_rows + self.trial_count
        return round(self.cost_spent, 9)

    @property
    def stop_in_doubt(self) -> bool:
        """It stopped on its precision, but what it knows has changed since."""
        return self.precise_enough and self.precise_revision != self.revision

    @property
    def stopped_on_precision(self) -> bool:
        return self.precise_enough and not self.stop_in_doubt

    @property
    def budget_left(self) -> int:
        """The most trials that it may yet hand out."""
        room = inf if self.trial_limit is None else self.trial_limit - self.trial_count
        return 0 if self.stopped_on_precision else max(0, int(min(room, self._affordable_runs)))

    @property
    def _affordable_runs(self) -> int:
        return most_runs(self.space.costs, self.budget - self.spent)

    @property
    def stop_reason(self) -> str | None:
        if self.stopped_on_precision:
            return f"The estimate has reached the precision of {self.precision}."
        if not self._affordable_runs:
            rest = ", but for less than a run of the last level" * (self.spent < self.budget)
            return f"The budget of {self.budget} is spent{rest}."
        return None if self.budget_left else "Every candidate has been handed out."

    @property
    def status(self) -> StudyStatus:
        if not (self.budget_left or self.open_trials):
            return "done"
        return "paused" if self.pause_reason else "active"

    @property
    def revision(self) -> int:
        """Grows with every change to what the study knows."""
        shared = self.sample_set.revision + self.sample_set.crash_changes
        return shared + self.failure_changes + self.question_changes


class Ask(Resource):
    __tablename__ = "asks"
    __table_args__ = (UniqueConstraint("study_id", "key"), Index(None, "study_id", "status"))
    noun = "ask"

    study_id: Mapped[str] = _owner("studies.id")
    key: Mapped[str | None]
    count: Mapped[int]
    worker: Mapped[str | None]
    lease_seconds: Mapped[float]
    status: Mapped[AskStatus] = mapped_column(Text, default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    reason: Mapped[str | None]


class Trial(Resource):
    __tablename__ = "trials"
    __table_args__ = (UniqueConstraint("study_id", "number"), Index(None, "study_id", "status"))
    noun = "trial"

    study_id: Mapped[str] = _owner("studies.id")
    number: Mapped[int]  # from 1
    x: Mapped[bytes]  # as in a sample
    status: Mapped[TrialStatus] = mapped_column(Text)
    row: Mapped[int | None]
    forgiven_attempts: Mapped[int] = mapped_column(default=0)  # the last before a retry
    # The study's completed trials when this one was last lost. A run of failures shares it.
    lost_after: Mapped[int | None]

    attempts: Mapped[list["Attempt"]] = relationship(
        order_by="Attempt.number",
        lazy="selectin",
        cascade="all, delete-orphan",
        passive_deletes=True,
    )

    @property
    def attempt_count(self) -> int:
        """Including those that are no longer kept."""
        return self.attempts[-1].number if self.attempts else 0

    @property
    def unforgiven_attempts(self) -> list["Attempt"]:
        return [attempt for attempt in self.attempts if attempt.number > self.forgiven_attempts]

    def point_of(self, attempt: "Attempt") -> bytes:
        return attempt.x or self.x


class Attempt(Table):
    __tablename__ = "attempts"
    __table_args__ = (Index(None, "status", "lease_expires_at"),)

    trial_id: Mapped[str] = _owner("trials.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)  # from 1
    ask_id: Mapped[str | None] = _owner("asks.id", index=True)
    worker: Mapped[str | None]
    status: Mapped[AttemptStatus] = mapped_column(Text)
    started_at: Mapped[float]
    lease_seconds: Mapped[float]
    lease_expires_at: Mapped[float]
    ended_at: Mapped[float | None]
    x: Mapped[bytes | None]  # what its solver was given, where that may not be the trial's point
    y: Mapped[Document | None]
    is_row: Mapped[bool] = mapped_column(default=False)
    reason: Mapped[str | None]
    details: Mapped[Document | None]  # the tell's `metadata`, a name that SQLAlchemy reserves


class Analysis(Table):
    """The study's model and estimate, as of its `revision`.

    If that revision could not be analysed, `error` says why, and any estimate is an earlier one's.
    """

    __tablename__ = "analyses"
    NO_REVISION: ClassVar[int] = -1

    study_id: Mapped[str] = _owner("studies.id", primary_key=True)
    revision: Mapped[int]
    estimate: Mapped[Document | None]
    archive: Mapped[bytes | None] = mapped_column(deferred=True)
    error: Mapped[str | None]


class PastEstimate(Table):
    __tablename__ = "past_estimates"

    study_id: Mapped[str] = _owner("studies.id", primary_key=True)
    last_row: Mapped[int] = mapped_column(primary_key=True)
    estimate: Mapped[Document | None]  # None if there were too few results


class Edit(Table):
    """A change to a study's question, made when its set ended at `last_row`."""

    __tablename__ = "edits"

    study_id: Mapped[str] = _owner("studies.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)  # from 1
    made_at: Mapped[float]
    last_row: Mapped[int]
    before: Mapped[Document]
    after: Mapped[Document]
    estimate: Mapped[Document | None]  # the last one of the old question

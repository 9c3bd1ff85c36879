"""What a study is waiting for, and so what its reader should do next."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import func, select

from limen.study import BY_HAND
from limen.wording import counted
from limen_app.storage.database import Database
from limen_app.storage.schema import Now
from limen_app.studies.listing import TrialFilter, list_trials
from limen_app.studies.schemas import StudyReply
from limen_app.studies.tables import Ask, Attempt, Trial
from limen_app.wording import lost_trials

_BETWEEN_RUNS = 10  # seconds in which a simulator that has reported is expected to ask again


@dataclass(frozen=True)
class NextStep:
    """`offer` names the button that goes with the text."""

    text: str
    tone: Literal["", "warning", "bad"] = ""
    offer: Literal["", "resume", "retry", "budget", "sources", "results"] = ""


def next_step(database: Database, study: StudyReply, by_hand: int) -> NextStep:
    lost, open_trials = lost_trials(study), study.running_trials + study.waiting_trials
    if lost and not (study.completed_trials or open_trials):
        newest = TrialFilter(status=["failed", "abandoned"], descending=True, limit=1)
        (last,) = list_trials(database, study.id, newest).items
        count = "The only run" if lost == 1 else f"All {lost:,} runs"
        text = f"{count} failed. Mend the simulator, then retry. The last reason: {last.reason}"
        return NextStep(text, "bad", "retry")
    if study.status == "paused":
        return NextStep(f"{study.pause_reason}", "warning", "resume")
    if study.status == "done":
        return NextStep(f"{study.stop_reason} To sharpen the answer, add runs.", offer="budget")
    if by_hand:
        return NextStep(
            f"The study waits for {counted(by_hand, 'result')} from you.", offer="results"
        )
    if study.running_trials or _has_simulator(database, study):
        return NextStep("A simulator is attached. This page follows its results.")
    return NextStep(
        "No simulator is attached. Attach one, or get the next points and run them by hand.",
        "warning",
        "sources",
    )


def _has_simulator(database: Database, study: StudyReply) -> bool:
    """Whether one is waiting for a point, or has only just reported."""
    asking = select(func.count()).where(
        Ask.study_id == study.id, Ask.status == "queued", Ask.worker != BY_HAND
    )
    reported = (
        select(func.count())
        .select_from(Trial)
        .join(Trial.attempts)
        .where(Trial.study_id == study.id, Attempt.worker != BY_HAND)
        .where(Attempt.ended_at > Now() - _BETWEEN_RUNS)
    )
    with database.read() as session:
        return bool(session.scalar(asking) or session.scalar(reported))

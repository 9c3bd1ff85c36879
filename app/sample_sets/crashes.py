"""Where a set's simulator has crashed. Every study of the set learns from these."""

from functools import partial

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from limen_app.errors import NotFoundError
from limen_app.sample_sets import codec
from limen_app.sample_sets.schemas import CrashReply
from limen_app.sample_sets.tables import Crash, SampleSet
from limen_app.storage.database import Database
from limen_app.storage.paging import Page, Window, page
from limen_core.arrays import Array


def record(
    session: Session, sample_set_id: str, trial_id: str, x: bytes, reason: str | None
) -> None:
    sample_set = SampleSet.find(session, sample_set_id, lock=True)
    where = {"sample_set_id": sample_set.id, "last_row": sample_set.row_count}
    session.merge(Crash(id=trial_id, x=x, reason=reason, **where))
    sample_set.crash_changes += 1


def withdraw(session: Session, sample_set_id: str, crash_id: str) -> bool:
    """Returns whether the set had such a crash."""
    sample_set = SampleSet.find(session, sample_set_id, lock=True)
    if crash := session.scalar(_of(sample_set).where(Crash.id == crash_id)):
        session.delete(crash)
        sample_set.crash_changes += 1
    return crash is not None


def load(session: Session, sample_set: SampleSet) -> Array:
    """x (crashes, inputs), the earliest first."""
    found = session.scalars(_of(sample_set).with_only_columns(Crash.x))
    return codec.decode(list(found), len(sample_set.inputs))


def count_before(session: Session, sample_set: SampleSet, row: int) -> int:
    earlier = Crash.sample_set_id == sample_set.id, Crash.last_row < row
    return session.execute(select(func.count()).where(*earlier)).scalar_one()


def list_all(database: Database, sample_set_id: str, window: Window) -> Page[CrashReply]:
    with database.read() as session:
        sample_set = SampleSet.find(session, sample_set_id)
        return page(session, _of(sample_set), window, partial(_describe, sample_set))


def every(session: Session, sample_set: SampleSet) -> list[CrashReply]:
    return [_describe(sample_set, crash) for crash in session.scalars(_of(sample_set))]


def forget(database: Database, sample_set_id: str, crash_id: str) -> None:
    with database.write() as session:
        if not (crash_id.isprintable() and withdraw(session, sample_set_id, crash_id)):
            raise NotFoundError(f"The set has no crash with the id {crash_id!r}.")


def _describe(sample_set: SampleSet, crash: Crash) -> CrashReply:
    x = codec.coordinates(crash.x, sample_set.space)
    return CrashReply(id=crash.id, x=x, reason=crash.reason)


def _of(sample_set: SampleSet) -> Select[Crash]:
    query = select(Crash).where(Crash.sample_set_id == sample_set.id)
    return query.order_by(Crash.last_row, Crash.x)

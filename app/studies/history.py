"""The estimate after each step. Steps that nobody looked at are filled in when someone asks."""

from functools import partial

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from limen_app.storage.database import Database
from limen_app.storage.paging import Window, page
from limen_app.studies import edits, service
from limen_app.studies.estimate_schemas import EstimateReply, HistoryReply
from limen_app.studies.tables import Edit, PastEstimate, Study, Trial

_STEPS = 128  # a longer study gets every second step filled in, then every fourth


def request(database: Database, study_id: str) -> None:
    with database.read() as session:
        if not missing_rows(session, Study.find(session, study_id)):
            return
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        study.history_wanted = True
        service.request_work(database, session, study)


def read(database: Database, study_id: str, window: Window) -> HistoryReply:
    with database.read() as session:
        study = Study.find(session, study_id)
        changes = edits.of(session, study)
        found = page(session, _known(study), window, partial(_step, changes))
        missing = len(missing_rows(session, study)) if study.history_wanted else 0
        return HistoryReply(**dict(found), missing=missing, changes=changes)


def steps(session: Session, study: Study) -> list[EstimateReply]:
    """All that have been filled in."""
    return list(map(partial(_step, edits.of(session, study)), session.scalars(_known(study))))


def _known(study: Study) -> Select[PastEstimate]:
    own = PastEstimate.study_id == study.id, PastEstimate.estimate.is_not(None)
    return select(PastEstimate).where(*own).order_by(PastEstimate.last_row)


def _step(changes: list[Edit], past: PastEstimate) -> EstimateReply:
    here = [edit for edit in changes if edit.last_row == past.last_row]
    changed = list(dict.fromkeys(name for edit in here for name in edit.after))
    return EstimateReply(**(past.estimate or {}) | {"changed": changed})


def missing_rows(session: Session, study: Study) -> list[int]:
    """The last rows of the steps that have no estimate yet."""
    told = select(Trial.row).where(Trial.study_id == study.id, Trial.row.is_not(None))
    rows = [row for row in session.scalars(told.order_by(Trial.row)) if row]
    stride = 2 ** (len(rows) // _STEPS).bit_length()
    wanted = {*rows[::stride], study.sample_set.row_count, *([rows[0] - 1] if rows else [])}
    wanted.update(session.scalars(select(Edit.last_row).where(Edit.study_id == study.id)))
    known = session.scalars(select(PastEstimate.last_row).where(PastEstimate.study_id == study.id))
    return sorted(wanted - set(known))


def forget(session: Session, sample_set_id: str, row: int) -> None:
    """Drops the steps that a row's exclusion or return has changed, to be filled in again."""
    studies = select(Study.id).where(Study.sample_set_id == sample_set_id)
    changed = PastEstimate.study_id.in_(studies), PastEstimate.last_row >= row
    session.execute(delete(PastEstimate).where(*changed))


def record(session: Session, study: Study, last_row: int, estimate: EstimateReply | None) -> None:
    document = estimate.model_dump() if estimate else None
    session.merge(PastEstimate(study_id=study.id, last_row=last_row, estimate=document))

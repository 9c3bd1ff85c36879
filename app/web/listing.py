"""Lists in the order that a person wants them: newest first."""

from functools import partial
from typing import Any

from sqlalchemy import Select, select

from app.models.schemas import ModelReply
from app.models.tables import Model
from app.sample_sets.schemas import SampleSetReply
from app.sample_sets.tables import SampleSet
from app.storage.database import Database
from app.storage.paging import Page, Window, page
from app.storage.schema import Resource
from app.studies import trials
from app.studies.schemas import StudyReply
from app.studies.tables import Study, Trial
from app.studies.trial_schemas import TrialReply

_KINDS: dict[str, tuple[Any, Any]] = {
    "sample_sets": (SampleSet, SampleSetReply.model_validate),
    "models": (Model, ModelReply.model_validate),
    "studies": (Study, StudyReply.model_validate),
}


def newest(database: Database, window: Window) -> dict[str, Page[Any]]:
    with database.read() as session:
        return {
            key: page(session, _newest_first(kind), window, describe)
            for key, (kind, describe) in _KINDS.items()
        }


def users_of(database: Database, sample_set_id: str) -> dict[str, list[Any]]:
    found = {}
    with database.read() as session:
        for key in ("models", "studies"):
            kind, describe = _KINDS[key]
            query = _newest_first(kind).where(kind.sample_set_id == sample_set_id)
            found[key] = page(session, query, Window(), describe).items
    return found


def names(database: Database, key: str) -> set[str | None]:
    kind, _ = _KINDS[key]
    with database.read() as session:
        return set(session.scalars(select(kind.name)))


def newest_trials(database: Database, study_id: str, window: Window) -> Page[TrialReply]:
    query = select(Trial).where(Trial.study_id == study_id).order_by(Trial.number.desc())
    with database.read() as session:
        return page(session, query, window, partial(trials.describe, Study.find(session, study_id)))


def _newest_first(kind: type[Resource]) -> Select[Any]:
    return select(kind).order_by(kind.created_at.desc(), kind.id)

"""Lists in the order that a person wants them: newest first."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Select, select

from limen.wording import first_free
from limen_app.errors import InvalidError
from limen_app.models.schemas import ModelReply
from limen_app.models.tables import Model
from limen_app.sample_sets.schemas import SampleSetReply
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.database import Database
from limen_app.storage.paging import Page, Window, page
from limen_app.storage.schema import Resource
from limen_app.studies.schemas import StudyReply
from limen_app.studies.tables import Study
from limen_app.web.place import Place

_KINDS: dict[str, tuple[Any, Any]] = {
    "sets": (SampleSet, SampleSetReply.model_validate),
    "models": (Model, ModelReply.model_validate),
    "studies": (Study, StudyReply.model_validate),
}


def newest(database: Database, place: Place) -> dict[str, Page[Any]]:
    found = {}
    with database.read() as session:
        for key, (kind, describe) in _KINDS.items():
            found[key] = page(session, _newest_first(kind), place.window(key), describe)
    return found


def users_of(database: Database, sample_set_id: str) -> dict[str, list[Any]]:
    found = {}
    with database.read() as session:
        for key in ("models", "studies"):
            kind, describe = _KINDS[key]
            query = _newest_first(kind).where(kind.sample_set_id == sample_set_id)
            found[key] = page(session, query, Window(), describe).items
    return found


def free_name(database: Database, key: str, stem: str) -> str:
    kind, _ = _KINDS[key]
    with database.read() as session:
        return first_free(stem, set(session.scalars(select(kind.name))))


def table(read: Callable[[Any], Page[Any]], chosen: Window) -> dict[str, Any]:
    """A filter that cannot be read spoils only its table."""
    try:
        found, fault = read(chosen), None
    except InvalidError as error:
        found, fault = Page(items=[], total=0, next_offset=None), str(error).partition(": ")[2]
    return {"page": found, "chosen": chosen, "fault": fault}


def _newest_first(kind: type[Resource]) -> Select[Any]:
    return select(kind).order_by(kind.created_at.desc(), kind.id)

"""One page of a query's rows."""

from collections.abc import Callable
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from limen_app import limits
from limen_core.arrays import Indices

Row = TypeVar("Row")
Item = TypeVar("Item")


class Window(BaseModel):
    limit: int = Field(100, ge=1, le=limits.PAGE_SIZE, description="The most items to return.")
    offset: int = Field(0, ge=0, le=2**31, description="How many items to skip.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_offset: int | None = Field(description="The next page's `offset`, or null on the last.")


def page(
    session: Session, query: Select[Row], window: Window, describe: Callable[[Row], Item]
) -> Page[Item]:
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    total = session.execute(counting).scalar_one()
    rows = session.scalars(query.limit(window.limit).offset(window.offset))
    return _page([describe(row) for row in rows], total, window)


def page_of(
    session: Session,
    query: Select[Row],
    key: InstrumentedAttribute[int],
    keys: Indices,
    window: Window,
    describe: Callable[[Row], Item],
) -> Page[Item]:
    """The rows that have these `keys`, in that order."""
    shown = keys[window.offset : window.offset + window.limit].tolist()
    rows = {getattr(row, key.key): row for row in session.scalars(query.where(key.in_(shown)))}
    return _page([describe(rows[each]) for each in shown if each in rows], len(keys), window)


def _page(items: list[Item], total: int, window: Window) -> Page[Item]:
    end = window.offset + window.limit
    return Page(items=items, total=total, next_offset=end if end < total else None)

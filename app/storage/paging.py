"""One page of a query's rows."""

from collections.abc import Callable
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app import limits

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
    total, end = session.execute(counting).scalar_one(), window.offset + window.limit
    rows = session.scalars(query.limit(window.limit).offset(window.offset))
    return Page(
        items=[describe(row) for row in rows], total=total, next_offset=end if end < total else None
    )

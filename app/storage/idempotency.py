"""Makes a retried write take effect once."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import delete
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Mapped, Session, mapped_column

from limen_app.errors import ConflictError
from limen_app.storage.schema import Now, PrimaryText, Table

_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class RequestKey:
    key: str
    digest: str  # of the request, to catch a key that is used again for another


class Receipt(Table):
    __tablename__ = "receipts"

    key: Mapped[PrimaryText]
    digest: Mapped[str]
    outcome: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(default=Now(), index=True)


def once(session: Session, request: RequestKey | None, write: Callable[[], str]) -> str:
    """What `write` returned the first time that this request was committed."""
    if request is None:
        return write()
    # A concurrent twin waits on this insert until the first has committed or rolled back.
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.execute(
        insert(Receipt).values(key=request.key, digest=request.digest).on_conflict_do_nothing()
    )
    receipt = session.get_one(Receipt, request.key)
    if receipt.digest != request.digest:
        raise ConflictError(f"The Idempotency-Key {request.key!r} belongs to a different request.")
    if receipt.outcome is None:
        receipt.outcome = write()
    return receipt.outcome


def forget_old_receipts(session: Session) -> None:
    session.execute(delete(Receipt).where(Receipt.created_at < Now() - _KEPT_SECONDS))

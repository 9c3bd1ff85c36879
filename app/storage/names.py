"""Keeps a name to one resource of its kind, so that commands and links can use it."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from limen_app.errors import ConflictError
from limen_app.storage.schema import Resource


def check_free(session: Session, kind: type[Resource], name: str | None) -> None:
    """Refuses a name that is taken, and holds it until the transaction ends."""
    if name is None:
        return
    if session.get_bind().dialect.name == "postgresql":  # on SQLite, a writer has the whole file
        session.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"{kind.noun} {name}"))))
    if session.scalar(select(kind.id).where(kind.__table__.c.name == name).limit(1)):
        raise ConflictError(f"A {kind.noun} is already named {name!r}. Choose another name.")


def rename(session: Session, resource: Resource, name: str | None) -> None:
    """With no name, the resource keeps its own."""
    if name not in (None, resource.name):  # type: ignore[attr-defined]
        check_free(session, type(resource), name)
        resource.name = name  # type: ignore[attr-defined]

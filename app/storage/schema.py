"""The base of every table, and the columns and look-ups that they share."""

import re
import secrets
from typing import Annotated, Any, ClassVar, Self

from sqlalchemy import JSON, BigInteger, Double, Integer, LargeBinary, MetaData, Text, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from sqlalchemy.sql.functions import FunctionElement

from limen_app.errors import ConflictError, NotFoundError

Document = dict[str, Any]
PrimaryText = Annotated[str, mapped_column(primary_key=True)]


class Now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock, the only one that all hosts share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: object, **__: object) -> str:
    return "date_part('epoch', clock_timestamp())"


def now(session: Session) -> float:
    return session.execute(select(Now())).scalar_one()


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[object, object]] = {
        str: Text,
        int: BigInteger().with_variant(Integer, "sqlite"),
        float: Double,
        bytes: LargeBinary,
        Document: JSON(none_as_null=True),
        list[Document]: JSON,
        list[int]: JSON,
        list[str]: JSON,
    }


class Resource(Table):
    """A row that users address by id, or by its name if it has one."""

    __abstract__ = True
    noun: ClassVar[str]

    id: Mapped[PrimaryText] = mapped_column(sort_order=-1)
    created_at: Mapped[float] = mapped_column(default=Now(), sort_order=-1)

    def __init__(self, **columns: object) -> None:
        super().__init__(id=f"{self.noun.split()[-1]}_{secrets.token_hex(8)}", **columns)

    @classmethod
    def is_id(cls, text: str) -> bool:
        return bool(re.fullmatch(r"[a-z]+_[0-9a-f]{16}", text))

    @classmethod
    def find(cls, session: Session, id_or_name: str, lock: bool = False) -> Self:
        """With `lock`, other writers of the row wait until this transaction ends."""
        # FOR NO KEY UPDATE lets other transactions still add rows that refer to this one.
        locking = {"key_share": True} if lock else None
        id = id_or_name if cls.is_id(id_or_name) else cls._id_of(session, id_or_name)
        row = session.get(cls, id, with_for_update=locking) if id else None
        if row is None:
            known_by = "id or name" if "name" in cls.__table__.c else "id"
            raise NotFoundError(f"There is no {cls.noun} with the {known_by} {id_or_name!r}.")
        return row

    @classmethod
    def _id_of(cls, session: Session, name: str) -> str | None:
        if "name" not in cls.__table__.c or not name.isprintable():
            return None
        named = select(cls.id).where(cls.__table__.c.name == name).order_by(cls.created_at.desc())
        ids = session.scalars(named.limit(10)).all()
        if len(ids) > 1:
            raise ConflictError(
                f"More than one {cls.noun} is named {name!r}. "
                f"Use an id. Newest first, they are {', '.join(ids)}."
            )
        return ids[0] if ids else None

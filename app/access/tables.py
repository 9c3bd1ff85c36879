"""Secrets, stored as hashes."""

from typing import Literal

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from app.storage.schema import PrimaryText, Table

TokenKind = Literal["owner", "link", "browser"]


class Token(Table):
    __tablename__ = "tokens"

    name: Mapped[PrimaryText]
    kind: Mapped[TokenKind] = mapped_column(Text)
    digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[float | None]

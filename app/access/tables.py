"""Secrets, stored as hashes."""

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from limen_app.access.schemas import Role, TokenKind
from limen_app.storage.schema import Resource
from limen_app.studies.tables import Study


class Token(Resource):
    __tablename__ = "tokens"
    noun = "token"

    name: Mapped[str | None] = mapped_column(unique=True)
    kind: Mapped[TokenKind] = mapped_column(Text)
    role: Mapped[Role] = mapped_column(Text)
    study_id: Mapped[str | None] = mapped_column(ForeignKey(Study.id, ondelete="CASCADE"))
    # A link or a browser goes with the token that signed it in.
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("tokens.id", ondelete="CASCADE"))
    digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[float | None]

"""The owner's token, and the one-time links that sign a browser in.

A link ends up in terminals and logs, so it carries a code that works once, and never the token.
"""

import hashlib
import os
import secrets
from pathlib import Path

from sqlalchemy import delete, or_, select, text
from sqlalchemy.orm import Session

from app.access.schemas import BrowserToken, SignInLink
from app.access.tables import Token, TokenKind
from app.errors import SetupError, UnauthorisedError
from app.storage.database import Database
from app.storage.schema import Now, now

_DAY = 24 * 3600
_LIFETIMES: dict[TokenKind, int] = {"link": _DAY, "browser": 30 * _DAY}
_UNEXPIRED = or_(Token.expires_at.is_(None), Token.expires_at > Now())


def set_up_owner(database: Database, chosen: str | None, file: Path) -> None:
    """`chosen` replaces the owner's token. Without it, the first start keeps one in `file`."""
    if chosen and not (chosen.isascii() and chosen.isprintable() and " " not in chosen):
        raise SetupError("LIMEN_TOKEN must be printable ASCII with no spaces, to fit in a header.")
    with database.write() as session:
        if not database.file:
            session.execute(text("LOCK TABLE tokens IN EXCLUSIVE MODE"))
        owner = session.get(Token, "owner")
        if owner and (not chosen or owner.digest == _digest(chosen)):
            return
        # Browsers that the old token signed in go with it.
        session.execute(delete(Token))
        session.add(Token(name="owner", kind="owner", digest=_digest(chosen or _kept_in(file))))


def is_valid(database: Database, secret: str) -> bool:
    query = select(Token.name).where(Token.digest == _digest(secret), Token.kind != "link")
    with database.read() as session:
        return session.scalar(query.where(_UNEXPIRED)) is not None


def create_link(database: Database) -> SignInLink:
    with database.write() as session:
        session.execute(delete(Token).where(~_UNEXPIRED))
        return SignInLink(path=f"/#code={_issue(session, 'link')}")


def sign_in(database: Database, code: str) -> BrowserToken:
    spend = delete(Token).where(Token.digest == _digest(code), Token.kind == "link", _UNEXPIRED)
    with database.write() as session:
        if session.scalar(spend.returning(Token.name)) is None:
            raise UnauthorisedError("This link is used or too old. `limen link` prints a new one.")
        return BrowserToken(token=_issue(session, "browser"))


def _issue(session: Session, kind: TokenKind) -> str:
    secret, name = secrets.token_hex(24), f"{kind}-{secrets.token_hex(8)}"
    expires_at = now(session) + _LIFETIMES[kind]
    session.add(Token(name=name, kind=kind, digest=_digest(secret), expires_at=expires_at))
    return secret


def _kept_in(file: Path) -> str:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    with file.open("r+") as stream:
        if not (secret := stream.read().strip()):
            print(secret := secrets.token_hex(24), file=stream, flush=True)
            os.fsync(stream.fileno())
    return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()

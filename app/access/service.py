"""Tokens, and the one-time links that sign a browser in.

A link ends up in scrollback and histories, so it carries a code that works once, and never a token.
"""

import hashlib
import os
import secrets
import threading
from pathlib import Path

from cachetools import TTLCache
from sqlalchemy import delete, or_, select, text
from sqlalchemy.orm import Session

from limen.transport import fits_a_header
from limen_app.access.schemas import (
    BrowserToken,
    IssuedToken,
    NewToken,
    Role,
    SignInLink,
    TokenKind,
    TokenReply,
)
from limen_app.access.tables import Token
from limen_app.errors import ConflictError, ForbiddenError, SetupError, UnauthorisedError
from limen_app.storage.database import Database
from limen_app.storage.paging import Page, Window, page
from limen_app.storage.schema import Now, now
from limen_app.studies.tables import Study

_DAY = 24 * 3600
_LIFETIMES: dict[TokenKind, int] = {"link": _DAY, "browser": 30 * _DAY}
_UNEXPIRED = or_(Token.expires_at.is_(None), Token.expires_at > Now())
_OWN_NAME = "owner"
_MAX_SIGN_INS = 50  # a token's unused links, and also its browsers

# Another API process learns of a revocation within this second.
_accepted: TTLCache[str, Token] = TTLCache(maxsize=4096, ttl=1.0)
_accepted_lock = threading.Lock()


def set_up_owner(database: Database, chosen: str | None, file: Path) -> Token:
    """`chosen` replaces the owner's token. Without it, the first start keeps one in `file`."""
    if chosen and not fits_a_header(chosen):
        raise SetupError("LIMEN_TOKEN must be printable ASCII with no spaces, to fit in a header.")
    with database.write() as session:
        _lock_names(session)
        owner = session.scalar(select(Token).where(Token.kind == "installation"))
        if owner and (not chosen or owner.digest == _digest(chosen)):
            return owner
        digest = _digest(chosen or _kept_in(file))
        session.execute(delete(Token).where(Token.kind == "installation"))
        if taken := session.scalar(select(Token.id).where(Token.digest == digest)):
            raise SetupError(f"LIMEN_TOKEN is {taken}, which must not become the owner's token.")
        session.add(
            owner := Token(name=_OWN_NAME, kind="installation", role="owner", digest=digest)
        )
        return owner


def set_up_key(database: Database, file: Path) -> str:
    """The key with which the service proves itself. Nodes that start together get the same one."""
    with database.write() as session:
        _lock_names(session)
        return _kept_in(file)


def recently_accepted(secret: str) -> Token | None:
    with _accepted_lock:
        return _accepted.get(secret)


def authenticate(database: Database, secret: str) -> Token:
    query = select(Token).where(Token.digest == _digest(secret), Token.kind != "link", _UNEXPIRED)
    with database.read() as session:
        token = session.scalar(query)
    if token is None:
        raise UnauthorisedError("The token is wrong, revoked or too old.")
    with _accepted_lock:
        _accepted[secret] = token
    return token


def create(database: Database, body: NewToken) -> IssuedToken:
    with database.write() as session:
        _lock_names(session)
        if session.scalar(select(Token.id).where(Token.name == body.name)):
            raise ConflictError(f"A token is named {body.name!r}. Revoke it, or use another name.")
        study_id = None if body.study_id is None else Study.find(session, body.study_id, True).id
        token, secret = _issue(session, "named", name=body.name, role=body.role, study_id=study_id)
        session.flush()
        return IssuedToken(**dict(TokenReply.model_validate(token)), token=secret)


def list_all(database: Database, window: Window) -> Page[TokenReply]:
    query = select(Token).where(_UNEXPIRED).order_by(Token.created_at, Token.id)
    with database.read() as session:
        return page(session, query, window, TokenReply.model_validate)


def revoke(database: Database, token_id: str) -> None:
    with database.write() as session:
        token = Token.find(session, token_id, lock=True)
        if token.kind == "installation":
            raise ConflictError("To replace the owner's token, restart with a new LIMEN_TOKEN.")
        session.delete(token)
    with _accepted_lock:
        _accepted.clear()


def create_link(database: Database, caller: Token, read_only: bool = False) -> SignInLink:
    # A browser that could sign in its equal would outlive its own revocation.
    if caller.kind == "browser" and not (read_only and caller.role == "owner"):
        raise ForbiddenError("A browser cannot sign in another. `limen link` prints a link.")
    with database.write() as session:
        session.execute(delete(Token).where(~_UNEXPIRED))
        # A colleague stays signed in when the browser that made the link signs out.
        parent = Token.find(session, caller.parent_id or caller.id, lock=True)
        code = _issue_sign_in(session, "link", "read_only" if read_only else parent.role, parent.id)
        return SignInLink(path=f"/#code={code}")


def sign_in(database: Database, code: str) -> BrowserToken:
    spend = delete(Token).where(Token.digest == _digest(code), Token.kind == "link", _UNEXPIRED)
    with database.write() as session:
        if (link := session.execute(spend.returning(Token.role, Token.parent_id)).first()) is None:
            raise UnauthorisedError("This link is used or too old. `limen link` prints a new one.")
        return BrowserToken(token=_issue_sign_in(session, "browser", *link), role=link.role)


def sign_out(database: Database, caller: Token) -> None:
    if caller.kind == "browser":
        revoke(database, caller.id)


def _issue_sign_in(session: Session, kind: TokenKind, role: Role, parent_id: str | None) -> str:
    """The oldest makes way, so that no token can fill the table or crowd out another's."""
    siblings = select(Token.id).where(
        Token.parent_id == parent_id, Token.kind == kind, Token.role == role
    )
    surplus = siblings.order_by(Token.created_at.desc()).offset(_MAX_SIGN_INS - 1)
    session.execute(delete(Token).where(Token.id.in_(surplus)))
    return _issue(session, kind, role=role, parent_id=parent_id)[1]


def _issue(session: Session, kind: TokenKind, **columns: object) -> tuple[Token, str]:
    secret = secrets.token_hex(24)
    expires_at = now(session) + _LIFETIMES[kind] if kind in _LIFETIMES else None
    session.add(token := Token(kind=kind, digest=_digest(secret), expires_at=expires_at, **columns))
    return token, secret


def _lock_names(session: Session) -> None:
    """On SQLite, a writer already has the whole file."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(text("LOCK TABLE tokens IN EXCLUSIVE MODE"))


def _kept_in(file: Path) -> str:
    """The secret in a private file, made the first time."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    with file.open("r+") as stream:
        if not (secret := stream.read().strip()):
            print(secret := secrets.token_hex(24), file=stream, flush=True)
            os.fsync(stream.fileno())
    return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()

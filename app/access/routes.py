from typing import Annotated

from fastapi import Path, Request

from limen_app.access import service
from limen_app.access.schemas import (
    BrowserToken,
    IssuedToken,
    NewSignInLink,
    NewToken,
    SignIn,
    SignInLink,
    TokenReply,
)
from limen_app.http import routing
from limen_app.http.parameters import Db, Paging
from limen_app.storage.paging import Page

router = routing.router("Access")
sign_in_router = routing.router("Access")

_TokenId = Annotated[str, Path(openapi_examples={"By name": {"value": "cluster"}})]


@router.post("/tokens", status_code=201, summary="Make a named token")
def create_token(database: Db, body: NewToken) -> IssuedToken:
    return service.create(database, body)


@router.get("/tokens", summary="List the tokens, and the browsers that are signed in")
def list_tokens(database: Db, window: Paging) -> Page[TokenReply]:
    return service.list_all(database, window)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(database: Db, token_id: _TokenId) -> None:
    """The browsers that it signed in go with it."""
    service.revoke(database, token_id)


@router.post("/sign-in-links", status_code=201, summary="Make a link that signs a browser in")
def create_sign_in_link(
    database: Db, request: Request, body: NewSignInLink | None = None
) -> SignInLink:
    """The browser gets the role of the token that made the link, unless it is read-only."""
    return service.create_link(database, request.auth, bool(body and body.read_only))


@sign_in_router.post("/sign-in", include_in_schema=False)
def sign_in(database: Db, body: SignIn) -> BrowserToken:
    return service.sign_in(database, body.code)


@sign_in_router.post("/sign-out", status_code=204, include_in_schema=False)
def sign_out(database: Db, request: Request) -> None:
    service.sign_out(database, request.auth)

from pydantic import Field

from app.schemas import Body, Reply


class SignInLink(Reply):
    path: str = Field(description="Open it on this service, once, within a day.")


class SignIn(Body):
    code: str


class BrowserToken(Reply):
    token: str

from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from limen_app.schemas import Body, Name, Reply, ResourceReply

Role = Literal["owner", "read_only", "simulator"]
# The installation's own token, one made by name, a sign-in link's code, or what a browser holds.
TokenKind = Literal["installation", "named", "link", "browser"]


class NewToken(Body):
    name: Name
    role: Role = Field(description="A simulator may only ask and report, on one study.")
    study_id: str | None = Field(None, description="For a simulator: the study's id or name.")

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"name": "cluster", "role": "simulator", "study_id": "STUDY_ID"}]
        }
    )

    @model_validator(mode="after")
    def _only_a_simulator_has_a_study(self) -> Self:
        if (self.role == "simulator") != (self.study_id is not None):
            raise ValueError("a simulator's token needs a study_id, and no other role takes one")
        return self


class TokenReply(ResourceReply):
    name: str | None
    kind: TokenKind
    role: Role
    study_id: str | None
    expires_at: datetime | None


class IssuedToken(TokenReply):
    token: str = Field(description="Shown only now. The service keeps its hash.")


class NewSignInLink(Body):
    read_only: bool = Field(False, description="The browser may look, and change nothing.")

    model_config = ConfigDict(json_schema_extra={"examples": [{"read_only": True}]})


class SignInLink(Reply):
    path: str = Field(description="Open it on this service, once, within a day.")


class SignIn(Body):
    code: str


class BrowserToken(Reply):
    token: str
    role: Role

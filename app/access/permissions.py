"""What each role may do. A request that no pattern here matches is the owner's alone."""

import re
from contextlib import suppress

from limen_app.access.tables import Token
from limen_app.errors import ConflictError, ForbiddenError, NotFoundError
from limen_app.storage.database import Database
from limen_app.studies.tables import Ask, Study, Trial

_READING = re.compile(
    r"GET /(?!v1/tokens).*"
    r"|POST /v1/(models|studies)/[^/]+/predictions(\.csv|\.npy)?"
    r"|POST /(v1/sign-in-links|sign-out|umbridge/[^/]+|fragments/(models|studies)/[^/]+/[^/]+)"
)
# The runner also reads its study's column names, and hands back what it cannot finish.
_SIMULATING = re.compile(
    r"GET /v1/(?:studies|trials|asks)/[^/]+|GET /v1/trials/[^/]+/records"
    r"|POST /v1/(?:studies/[^/]+/ask|trials/[^/]+/(?:tell|heartbeat|release)|asks/[^/]+/cancel)"
)


def check_reader(method: str, path: str) -> None:
    if not _READING.fullmatch(f"{method} {path}"):
        raise ForbiddenError("This token is read-only.")


def check_simulator(database: Database, token: Token, method: str, path: str) -> None:
    allowed = _SIMULATING.fullmatch(f"{method} {path}")
    if not (allowed and _study_of(database, *path.split("/")[2:4]) == token.study_id):
        raise ForbiddenError(f"This token may only ask and report, on the study {token.study_id}.")


def _study_of(database: Database, collection: str, id_or_name: str) -> str | None:
    with suppress(NotFoundError, ConflictError), database.read() as session:
        if collection == "studies":
            return Study.find(session, id_or_name).id
        kind: type[Ask | Trial] = Ask if collection == "asks" else Trial
        return kind.find(session, id_or_name).study_id
    return None

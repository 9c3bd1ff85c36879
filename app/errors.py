"""Refusals that services raise. The message is for the user, and names the cause."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from pydantic import ValidationError

Part = TypeVar("Part")


class RefusalError(Exception):
    status = 400


class UnauthorisedError(RefusalError):
    status = 401


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404


class RequestTimeoutError(RefusalError):
    status = 408


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class InvalidError(RefusalError):
    status = 422


class QueueFullError(RefusalError):
    status = 429


class UnavailableError(RefusalError):
    status = 503


class SetupError(Exception):
    """A command cannot do its work as configured."""


@contextmanager
def explained(subject: str) -> Iterator[None]:
    """Refuses a body that a service has put together, with its first fault."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or subject
        raise InvalidError(f"{place}: {fault['msg'].removeprefix('Value error, ')}.") from error


def attempt(compute: Callable[[], Part]) -> tuple[Part | None, str | None]:
    """A part of a page or a report, or the reason why there is none."""
    try:
        return compute(), None
    except InvalidError as refusal:
        return None, str(refusal)

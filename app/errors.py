"""Refusals that services raise. The message is for the user, and names the cause."""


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

from limen.text import printable


class LimenError(Exception):
    """Anything that stops the client. The message is for the user."""

    def __str__(self) -> str:
        return printable(super().__str__())


class RefusedError(LimenError):
    """The service understood the request and refused it. Sending it again will not help."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class UnreachableError(LimenError):
    """The service did not answer in the time allowed. The request may have taken effect."""


class PausedError(LimenError):
    """The study is paused, and has nothing running."""

"""How long computations report progress. The callback may raise to cancel them."""

from collections.abc import Callable

Progress = Callable[[float], None]


def ignore(fraction: float) -> None:
    """The callback for callers who are not watching."""


def stage(progress: Progress, index: int, count: int) -> Progress:
    """The callback for one of `count` equal stages of a larger computation."""
    return lambda fraction: progress((index + fraction) / count)

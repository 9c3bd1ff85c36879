"""Keeps users' text as text, on a terminal and in a log."""

import logging
import unicodedata
from pathlib import PurePath

_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"


def printable(text: str) -> str:
    r"""One line that cannot steer a terminal: an escape is shown as \x1b, and a newline as \n."""
    return text if text.isprintable() else "".join(map(_visible, text))


def encodable(text: str) -> str:
    """Python holds a path's bytes that are not UTF-8 as surrogates, which JSON cannot carry."""
    return text.encode(errors="backslashreplace").decode()


def _visible(character: str) -> str:
    ordinary = character in _JOINERS or unicodedata.category(character) == "Zs"
    return character if ordinary or character.isprintable() else ascii(character)[1:-1]


def _escape_arguments(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            printable(str(value)) if isinstance(value, str | PurePath | Exception) else value
            for value in record.args
        )
    return True


logger = logging.getLogger("limen")
logger.addFilter(_escape_arguments)

"""Columns' names and categories, as different programs spell the same one."""

import re
import unicodedata

from limen_app.errors import InvalidError


def as_text(cell: str) -> str:
    """On one line, and without the apostrophe by which an export keeps it from being a formula."""
    if not cell.isprintable():
        # Pasted text brings invisible joiners, soft hyphens and marks of direction.
        cell = " ".join("".join(c for c in cell if unicodedata.category(c) != "Cf").split())
    return unicodedata.normalize("NFC", re.sub(r"^'(?=[=+@-])", "", cell.strip()))


def loosely(name: str) -> str:
    """What is left when letter case, spacing and the forms of letters are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words_of(name: str) -> str:
    """Such as "run number", for "[run number]", "Run_Number" and "runNumber"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def positions(header: list[str], names: list[str]) -> dict[str, int]:
    """Each name's column. Letter case counts only where it tells names apart."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for at, cell in enumerate(header if names else []):
        if cell in names:
            exact.setdefault(cell, []).append(at)
        else:
            loose.setdefault(loosely(cell), []).append(at)
    found = {}
    for name in names:
        if len(matches := exact.get(name) or loose.get(loosely(name), [])) > 1:
            raise InvalidError(f"The header has {len(matches)} columns named {name!r}.")
        if matches:
            found[name] = matches[0]
    return found

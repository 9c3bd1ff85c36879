"""Tells a column that numbers or names the rows from one that holds an input."""

import re

import numpy as np

from limen_app.sample_sets.files.names import words_of
from limen_core.arrays import Array

_COUNTER = r"index|idx|id|no|nr|n[°º]|num|number|numero|número|numéro|nummer|name|label"
_ROW = r"row|run|case|sample|trial|eval|evaluation|versuch|lauf|lfd|essai|ensayo|prova"
_NAME = re.compile(rf"|{_COUNTER}|({_ROW}) ?({_COUNTER})?|unnamed \d+|(random )?seed")
# These may be quantities too, so their values must count.
_LIKELY_NAME = re.compile(
    r"(design|design point|point|dp|exp|experiment|test|job|sim|simulation|iter|iteration|step"
    rf"|config|variant|std order|run order|order) ?({_COUNTER})?|.* (id|idx|nr)"
)
_DOTTED = re.compile(r"\s*(\d{1,6})[.,](\d{1,6})\s*")
_FEWEST_TO_COUNT = 5  # rows, below which any sweep looks like a count


def is_label_name(name: str) -> bool:
    return bool(_NAME.fullmatch(words_of(name)))


def numbers_the_rows(name: str, cells: list[str], values: Array) -> bool:
    """By its name and its values together."""
    words = words_of(name)
    if not (_NAME.fullmatch(words) or _LIKELY_NAME.fullmatch(words)):
        return False
    values = values[np.isfinite(values)]
    if (values % 1).any():
        # Such as 0.9, 0.10 and 0.11, for a batch and a run within it.
        parts = list(map(_DOTTED.fullmatch, cells))
        values = np.array([int(part[1]) * 10**7 + int(part[2]) for part in parts if part], float)
        return all(parts) and len(set(cells)) == len(cells) and _mostly_consecutive(values)
    distinct = np.unique(values)
    if _NAME.fullmatch(words) and len(distinct) == len(values):
        return True
    # Tables that were joined start again from 1.
    return 3 * len(distinct) > len(values) and _mostly_consecutive(distinct)


def counts(values: Array) -> bool:
    """Whether they are 0, 1, 2… or 1, 2, 3…, in any order."""
    ordered = np.sort(values)
    return (
        len(values) >= _FEWEST_TO_COUNT
        and ordered[0] in (0, 1)
        and bool((np.diff(ordered) == 1).all())
    )


def _mostly_consecutive(values: Array) -> bool:
    steps = np.diff(values)
    return len(steps) > 1 and 2 * np.sum(steps == 1) > len(steps)

"""What a column holds, and so what it could be."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from limen_app.errors import InvalidError
from limen_app.sample_sets.files import labels
from limen_app.sample_sets.files.names import as_text, loosely
from limen_app.sample_sets.files.numerals import is_gap, loose_numbers
from limen_app.sample_sets.files.table import Table
from limen_core.arrays import Array

# Such a column is meant as numbers, so it is refused, not left out as text.
_QUANTITY = re.compile(r"[(<>~$€£]?\s?[+-]?[\d.,]*\d\s?\D{0,8}")
_MOST_CATEGORIES = 12
_NO_CATEGORY = {"", "na", "n/a", "nan", "null"}


@dataclass(frozen=True)
class Contents:
    """A column of numbers has `values`, with NaN for any other cell. One of text has `categories`.

    `objection` is why it is no input, unless the user says that it is.
    """

    values: Array | None = None
    categories: list[str] = field(default_factory=list)
    objection: str | None = None


def contents_of(table: Table, at: int) -> Contents:
    name, cells = table.header.names[at], table.column(at)
    values = loose_numbers(table.columns[at])
    words = [cell for cell in compress(cells, np.isnan(values)) if not is_gap(cell)]
    numbers = values[~np.isnan(values)]
    if not (words or len(numbers)):
        uncalculated = ", or its formulas were never calculated" * (
            table.header.layout.sheet is not None
        )
        return Contents(objection=f"it is empty{uncalculated}")
    if labels.is_label_name(name) and words and (len(numbers) or 2 * len(set(words)) > len(words)):
        return Contents(objection="it labels the rows")
    if 2 * len(numbers) < len(words):
        text = _text(cells)
        if not (text.objection and len(set(words)) > 1 and all(map(_QUANTITY.fullmatch, words))):
            return text
    elif labels.numbers_the_rows(name, cells, values):
        return Contents(values, objection="it numbers the rows")
    elif not words and numbers.min() == numbers.max():
        return Contents(values, objection="it never varies, so give its bounds to make it an input")
    return Contents(values)


def _text(cells: list[str]) -> Contents:
    texts = {cell: as_text(cell) for cell in set(cells)}
    # "None" and "-" are often categories: no coating, no stiffener.
    given = {cell for cell, text in texts.items() if text.lower() not in _NO_CATEGORY}
    categories = sorted({texts[cell] for cell in given})
    filled, kinds = sum(cell in given for cell in cells), len(set(map(_spelling, categories)))
    if len(categories) == 1 and filled == len(cells):
        return Contents(None, categories, "it never varies")
    if (
        len(categories) < 2
        or 3 * filled < 2 * len(cells)
        or kinds > min(_MOST_CATEGORIES, len(cells) / 2)
    ):
        return Contents(None, categories, "it holds text that is not a few repeated categories")
    return Contents(None, categories)


def check_spelling(table: Table, at: int, categories: list[str]) -> None:
    """A slip of the keyboard would pass for one more category."""
    first: dict[str, str] = {}
    texts = list(map(as_text, table.columns[at]))
    for category in sorted(categories, key=Counter(texts).__getitem__, reverse=True):
        if not category.isprintable():
            cause = "holds a control character. Remove it."
        elif (other := first.setdefault(_spelling(category), category)) != category:
            cause = (
                f"and {other[:40]!r} differ only in letter case or punctuation. "
                "Spell them alike, or declare the categories."
            )
        else:
            continue
        place = f"{table.label(texts.index(category))}, column {table.header.names[at]!r}"
        raise InvalidError(f"{place}: {category[:40]!r} {cause}")


def _spelling(category: str) -> str:
    return re.sub(r"</?\w+>", "", loosely(category)).strip(" .,;:!?*_`'\"") or category

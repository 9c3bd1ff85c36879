"""Tells a line of units from the names above it and the values below it."""

import re

from limen_app.sample_sets.files.numerals import is_gap, is_number

_QUANTITY = re.compile(r"\W*(?!1/[^\W\d])\d")
_SYMBOL = r"([nµumckMG]?(m|s|g|N|Pa|J|W|V|A|K|Hz|bar|mol|rad|l|L)|deg|°[CF]?|rpm|min|h|psi|in|ft)"
_POWER = rf"{_SYMBOL}(\^?-?[1-4]|[²³])?"
_UNIT = re.compile(rf"\[.*\]|\(.*\)|(1/)?{_POWER}([/*·. ]?{_POWER}){{0,3}}|%|:?-+:?")


def are_units(cells: list[str]) -> bool:
    """By how most are spelt. Single letters, such as m and g, are as likely to be names."""
    given = [cell.strip() for cell in cells if cell.strip()]
    units = list(filter(_UNIT.fullmatch, given))
    telling = any(len(unit) > 1 or not unit.isalpha() for unit in units)
    return telling and 2 * len(units) > len(given) and not any(map(is_number, given))


def stands_for_units(first: list[str], second: list[str]) -> bool:
    """No cell starts as a number does, 1/s aside, and words stand above two or more numbers."""
    above = [cell for cell, below in zip(first, second, strict=False) if is_number(below)]
    worded = sum(not is_gap(cell) for cell in above) > 1 or (len(above) > 1 and are_units(first))
    return worded and not any(map(_QUANTITY.match, first))

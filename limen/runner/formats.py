"""Writes an input's value as a format specification asks, and knows what the solver then reads."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from limen.errors import LimenError
from limen.transport import Json

# Python's, less what a solver would not read back as the number: grouping, %, and other bases.
_SPECIFICATION = re.compile(
    r"(?P<flags>(?:[ 0]?[<>=^])?[-+ ]?#?0?)(?P<width>[1-9]\d{0,2})?"
    r"(?:\.(?P<precision>\d\d?))?(?P<kind>[deEfFgGs]?)"
)
_FARTHEST = 0.05  # of an input's range, that rounding may move a value
_MOST_DIGITS = 17


def is_specification(text: str) -> bool:
    return bool(_SPECIFICATION.fullmatch(text))


def write(value: Any, specification: str) -> str:
    """As `format`, but a number gives up digits to stay within its width, which is its field."""
    parts = _SPECIFICATION.fullmatch(specification)
    assert parts
    text, width = format(value, specification), int(parts["width"] or 0)
    # As in C's %1.3f, a width that leaves no room for the digits asked for names no field.
    if len(text) <= width or width <= int(parts["precision"] or 0) + 1:
        return text
    if isinstance(value, float):
        for precision in reversed(range(int(parts["precision"] or _MOST_DIGITS))):
            text = format(value, f"{parts['flags']}{width}.{precision}{parts['kind'] or 'g'}")
            if len(text) <= width:
                return text
    raise ValueError(f"it does not fit in {width} characters")


@dataclass(frozen=True)
class Field:
    """An input, as the API describes it, and every format in which it is written."""

    column: Json
    specifications: Collection[str]

    def check(self) -> None:
        """Finds an unsuitable format before any run, and not in the middle of a study."""
        trials = self.column["categories"]
        if not trials:
            # Steps of the golden ratio spread evenly, and land on no round numbers.
            trials = [self._at(share) for share in (0, 1, *(n * 0.618034 % 1 for n in range(50)))]
        for value in trials:
            self.settle(value)

    def settle(self, value: Any) -> Any:
        """A value near `value`, within the bounds, that every one of the formats writes exactly."""
        if not self.specifications:
            return value
        try:
            return self._category(value) if self.column["categories"] else self._number(value)
        except ValueError as error:
            name = self.column["name"]
            written = " and ".join(f"{{{name}:{each}}}" for each in sorted(self.specifications))
            raise LimenError(f"{written} cannot write {name} = {value!r}: {error}.") from None

    def _category(self, value: str) -> str:
        if any(write(value, each).strip() != value for each in self.specifications):
            raise ValueError("that would change it")
        return value

    def _number(self, value: float) -> float:
        value = round(value) if self.column["type"] == "integer" else float(value)
        # Where the nearest is past a bound, or formats disagree, look ever farther on both sides.
        steps = [sign * _FARTHEST / 2 ** (n / 2) for n in range(100, -1, -1) for sign in (1, -1)]
        share, nearest = self._share(value), self._round(value)
        for step in [0, *steps]:
            with suppress(ValueError):
                found = self._round(self._at(share + step)) if step else nearest
                if self._is_usable(found) and abs(self._share(found) - share) <= _FARTHEST:
                    return found
        raise ValueError(f"it would become {nearest!r}. Give the format more digits")

    def _round(self, value: float) -> float:
        for each in sorted(self.specifications):
            read = float(write(value, each))
            value = (round(read) if isinstance(value, int) else read) + 0  # and -0.0 becomes 0.0
        return value

    def _is_usable(self, value: float) -> bool:
        exact = all(float(write(value, each)) == value for each in self.specifications)
        return exact and bool(self.column["lower"] <= value <= self.column["upper"])

    def _share(self, value: float) -> float:
        """Where a value lies between the bounds, on the input's scale."""
        scale = math.log if self.column["scale"] == "log" else float
        lower, upper = scale(self.column["lower"]), scale(self.column["upper"])
        return (scale(value) - lower) / (upper - lower)

    def _at(self, share: float) -> float:
        lower, upper = float(self.column["lower"]), float(self.column["upper"])
        if self.column["scale"] == "log":
            value = lower * math.exp(share * (math.log(upper) - math.log(lower)))
        else:
            value = lower + share * (upper - lower)
        value = min(max(value, lower), upper)
        return round(value) if self.column["type"] == "integer" else value

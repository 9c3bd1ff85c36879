"""Sorts and filters a table of points and results, whose packed values SQL cannot read."""

import re
from typing import Annotated

import numpy as np
from pydantic import Field

from limen_app.errors import InvalidError
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.paging import Window
from limen_core.arrays import Array, Indices

_TESTS = {
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "!=": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "=": np.equal,
}


class Arrangement(Window):
    sort: str | None = Field(None, description="An input or output. Missing results come last.")
    descending: bool = False
    where: list[Annotated[str, Field(max_length=500)]] = Field(
        [],
        max_length=20,
        description="A column, one of `<`, `<=`, `>`, `>=`, `=` and `!=`, and a value, such as "
        "`stress>250`. `stress=` finds missing results. Repeat for more.",
    )
    excluded: bool | None = Field(None, description="Only excluded results, or only the others.")

    @property
    def reads_values(self) -> bool:
        return self.sort is not None or bool(self.where)

    def apply(self, sample_set: SampleSet, x: Array, y: Array) -> Indices:
        """The places of the rows that pass, in order."""
        names = [*sample_set.space.names, *sample_set.output_names]
        columns = dict(zip(names, [*x.T, *y.T], strict=True))
        passes = np.ones(len(x), dtype=bool)
        for text in self.where:
            name, sign, value = _parse(text, names)
            column, limit = columns[name], _number(value, name, sample_set)
            if np.isnan(limit):
                passes &= np.isnan(column) != (sign == "!=")
            else:
                passes &= _TESTS[sign](column, limit)
        if self.sort is not None and self.sort not in columns:
            raise InvalidError(f"sort: choose one of {', '.join(map(repr, names))}.")
        keys = np.arange(len(x)) if self.sort is None else columns[self.sort]
        order = np.argsort(-keys if self.descending else keys, kind="stable")
        return order[passes[order]]


def _parse(text: str, names: list[str]) -> tuple[str, str, str]:
    # A name may hold a sign, so the longest one that fits is the one meant.
    for name in sorted(names, key=len, reverse=True):
        if found := re.fullmatch(rf"{re.escape(name)} *({'|'.join(_TESTS)})(.*)", text):
            if found[2].strip() or found[1] in ("=", "!="):
                return name, found[1], found[2].strip()
            break
    raise InvalidError(f"where: {text!r} is not a column, a sign and a value, as in {names[-1]}>1.")


def _number(value: str, name: str, sample_set: SampleSet) -> float:
    categories = {item.name: item.categories for item in sample_set.space.inputs}.get(name)
    try:
        return categories.index(value) if categories else float(value or "nan")
    except ValueError:
        wanted = f"one of {', '.join(map(repr, categories))}" if categories else "a number"
        raise InvalidError(f"where: for {name!r}, {value!r} is not {wanted}.") from None

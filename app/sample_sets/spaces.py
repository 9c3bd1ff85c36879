"""A stored declaration of inputs and constraints, as the `Space` that `core` works in."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache

from sqlalchemy.orm import Mapped, mapped_column

from limen_app.errors import InvalidError
from limen_app.sample_sets.columns import InputColumn, OutputColumn
from limen_app.storage.schema import Document
from limen_core.arrays import Array
from limen_core.problem.formula import FormulaError
from limen_core.problem.measure import Measure
from limen_core.problem.outputs import Output
from limen_core.problem.region import ConstraintError
from limen_core.problem.space import Input, Space


class HasSpace:
    """A sample set's inputs can change, so each model and study keeps a copy of its own."""

    inputs: Mapped[list[Document]]
    allowed: Mapped[list[str]] = mapped_column(default=list, server_default="[]")

    @cached_property
    def space(self) -> Space:
        return self._to_space()

    def _to_space(self) -> Space:
        return build(self.inputs, self.allowed or [])

    def __setattr__(self, name: str, value: object) -> None:
        vars(self).pop("space", None)
        super().__setattr__(name, value)


def build(
    inputs: list[Document], allowed: Sequence[str], fixed: Mapping[str, float | str] | None = None
) -> Space:
    return _build(json.dumps([inputs, allowed, fixed or {}]))


@lru_cache(maxsize=256)
def _build(declared: str) -> Space:
    """Cached, because a distribution takes a millisecond to set up."""
    columns, allowed, fixed = json.loads(declared)
    inputs = (InputColumn(**column).to_core() for column in columns)
    held = (_held(item, fixed[item.name]) if item.name in fixed else item for item in inputs)
    return Space(tuple(held)).allowing(allowed)


def declared_outputs(outputs: list[Document], space: Space) -> dict[int, Output]:
    """By their columns of y."""
    return {j: OutputColumn(**column).to_core(space) for j, column in enumerate(outputs)}


def _held(item: Input, value: float | str) -> Input:
    number = item.categories.index(value) if isinstance(value, str) else value
    return replace(item, fixed=number, distribution=None)


def check_allowed(space: Space, allowed: Sequence[str], correlation: Array | None = None) -> None:
    """That each constraint can be read, and that together they leave enough of the space."""
    for index, text in enumerate(allowed):
        with naming(f"allowed[{index}], {text[:200]!r}"):
            space = space.allowing([text])
            if levels := [i.name for i in space.inputs if i.costs and i.name in space.tied]:
                raise ConstraintError(f"a constraint cannot depend on the fidelity {levels[0]!r}")
    with naming("allowed"):
        _ = Measure(space, correlation).share


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Refuses a formula that cannot be used, and says where it was given."""
    try:
        yield
    except (FormulaError, ConstraintError) as error:
        raise InvalidError(f"{field}: {error}.") from error

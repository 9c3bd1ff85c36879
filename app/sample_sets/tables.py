import numpy as np
from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from limen_app import limits
from limen_app.errors import InvalidError
from limen_app.sample_sets import codec
from limen_app.sample_sets.spaces import HasSpace
from limen_app.storage.schema import Document, PrimaryText, Resource, Table
from limen_core.arrays import Array


class SampleSet(HasSpace, Resource):
    __tablename__ = "sample_sets"
    noun = "sample set"

    name: Mapped[str]
    outputs: Mapped[list[Document]]
    row_count: Mapped[int] = mapped_column(default=0)
    excluded_count: Mapped[int] = mapped_column(default=0)
    # How often a row was excluded or restored. With `row_count`, it identifies the content.
    exclusion_changes: Mapped[int] = mapped_column(default=0)
    crash_changes: Mapped[int] = mapped_column(default=0, server_default="0")

    @property
    def sample_count(self) -> int:
        return self.row_count - self.excluded_count

    @property
    def revision(self) -> int:
        return self.row_count + self.exclusion_changes

    @property
    def output_names(self) -> list[str]:
        return [item["name"] for item in self.outputs]

    @property
    def formulas(self) -> dict[str, str]:
        """By name, of the outputs that are computed from the inputs."""
        return {item["name"]: item["formula"] for item in self.outputs if item.get("formula")}

    def with_formulas(self, x: Array, y: Array) -> Array:
        """Formulas are applied as rows are read, so one that is added later covers every row."""
        if formulas := self.formulas:
            y = y.copy()
            for name, text in formulas.items():
                values = self.space.formula(text)(self.space.names, x)
                y[:, self.output_index(name)] = np.where(
                    np.abs(values) <= limits.MAGNITUDE, values, np.nan
                )
        return y

    def computed(self, x: bytes) -> Document:
        """The formulas' values at a stored point."""
        if not self.formulas:
            return {}
        y = self.with_formulas(
            codec.decode([x], len(self.inputs)), np.zeros((1, len(self.outputs)))
        )
        found = codec.by_name(codec.to_bytes(y), self.output_names)
        return {name: found[name] for name in self.formulas}

    def output_index(self, name: str) -> int:
        if name not in self.output_names:
            known = ", ".join(map(repr, self.output_names))
            raise InvalidError(f"There is no output {name!r}. The outputs are {known}.")
        return self.output_names.index(name)


class Sample(Table):
    """The values are little-endian doubles in declared order. NaN is a missing result."""

    __tablename__ = "samples"
    __table_args__ = ({"sqlite_with_rowid": False},)  # one tree to write, in place of two

    sample_set_id: Mapped[str] = mapped_column(
        ForeignKey(SampleSet.id, ondelete="CASCADE"), primary_key=True
    )
    row: Mapped[int] = mapped_column(primary_key=True)  # from 1
    x: Mapped[bytes]
    y: Mapped[bytes]
    noise_sd: Mapped[bytes | None]
    excluded: Mapped[bool] = mapped_column(server_default="0")
    exclusion_reason: Mapped[str | None]


class Crash(Table):
    """A run that gave no result. It outlives the trial whose id it has."""

    __tablename__ = "crashes"

    id: Mapped[PrimaryText]
    sample_set_id: Mapped[str] = mapped_column(
        ForeignKey(SampleSet.id, ondelete="CASCADE"), index=True
    )
    last_row: Mapped[int]  # of the set, at the time
    x: Mapped[bytes]
    reason: Mapped[str | None]

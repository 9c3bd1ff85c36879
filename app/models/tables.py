from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from limen_app.models.schemas import Method, ModelStatus
from limen_app.sample_sets.spaces import HasSpace, build
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.schema import Document, Resource, Table
from limen_core.problem.space import Space


class Model(HasSpace, Resource):
    __tablename__ = "models"
    noun = "model"

    name: Mapped[str | None]
    sample_set_id: Mapped[str] = mapped_column(ForeignKey(SampleSet.id), index=True)
    method: Mapped[Method] = mapped_column(Text)
    components: Mapped[list[str] | None]
    # The model sees the rows up to `last_row`, less `excluded_rows`.
    last_row: Mapped[int]
    excluded_rows: Mapped[list[int]]
    noticed: Mapped[list[str]] = mapped_column(server_default="[]")  # relations among those rows
    output_names: Mapped[list[str]]
    status: Mapped[ModelStatus] = mapped_column(Text, default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    finished_at: Mapped[float | None]
    reports: Mapped[Document | None]

    sample_set: Mapped[SampleSet] = relationship()

    @property
    def sample_count(self) -> int:
        return self.last_row - len(self.excluded_rows)

    def _to_space(self) -> Space:
        return build(self.inputs, [*self.allowed, *self.noticed])


class FittedOutput(Table):
    __tablename__ = "fitted_outputs"

    model_id: Mapped[str] = mapped_column(
        ForeignKey(Model.id, ondelete="CASCADE"), primary_key=True
    )
    output: Mapped[str] = mapped_column(primary_key=True)
    archive: Mapped[bytes]

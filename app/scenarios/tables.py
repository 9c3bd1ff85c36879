from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from limen_app.storage.schema import Resource, Table


class Scenarios(Resource):
    """A table of records, which never changes. An input that uses it copies all but the values."""

    __tablename__ = "scenarios"
    noun = "table of scenarios"

    names: Mapped[list[str]]
    length: Mapped[int]
    coordinates: Mapped[list[list[float]]] = mapped_column(JSON)
    explained: Mapped[float]

    @property
    def dimension(self) -> int:
        return len(self.coordinates[0])


class Record(Table):
    __tablename__ = "records"

    scenarios_id: Mapped[str] = mapped_column(
        ForeignKey(Scenarios.id, ondelete="CASCADE"), primary_key=True
    )
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]  # little-endian doubles

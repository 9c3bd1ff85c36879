"""The workers that are, or lately were, alive."""

from sqlalchemy.orm import Mapped

from limen_app.storage.schema import Document, PrimaryText, Table


class Worker(Table):
    __tablename__ = "workers"

    id: Mapped[PrimaryText]
    host: Mapped[str]
    pid: Mapped[int]
    seen_at: Mapped[float]
    totals: Mapped[Document]  # for each kind of job, how many it ran and their seconds

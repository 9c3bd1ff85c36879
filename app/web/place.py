"""The query of the browser's address, which names a page and says how it is viewed."""

from typing import Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from limen_app.plots.schemas import View
from limen_app.storage.paging import Window

ROWS = 20  # of a table's page


class Place(BaseModel):
    set: str | None = None
    model: str | None = None
    study: str | None = None
    output: str | None = None
    # A table
    of: Literal["studies", "sets", "models", "crashes"] | None = None  # a list that is paged
    offset: int = Field(0, ge=0, le=2**31)
    sort: str | None = None
    descending: bool | None = None
    where: list[str] = Field([], max_length=20)
    show: str | None = None
    row: int | None = Field(None, ge=1, le=2**31)  # one to turn to
    # A slice
    x: str | None = None
    y: str | None = None
    at: list[str] = []

    @property
    def view(self) -> View:
        return View(output=self.output, x=self.x, y=self.y, at=self.at)

    def window(self, of: str | None = None) -> Window:
        """The page of a list, or of the main table."""
        return Window(limit=ROWS, offset=self.offset if self.of == of else 0)

    def arrangement(self, descending: bool = False) -> dict[str, Any]:
        """The table's page, whose order is `descending` unless the address says."""
        turned = descending if self.descending is None else self.descending
        offset = (self.row - 1) // ROWS * ROWS if self.row else self.window().offset
        chosen = self.model_dump(include={"sort", "where"})
        return chosen | {"descending": turned, "offset": offset, "limit": ROWS}

    def link(self, **changes: Any) -> str:
        """To the first page of this view, but for `changes`."""
        fields = self.model_dump(exclude={"of", "offset", "row"}) | changes
        given = {key: value for key, value in fields.items() if value is not None}
        return f"?{urlencode(given, doseq=True)}"

from pydantic import Field

from limen_app import limits
from limen_app.sample_sets.files.roles import Role
from limen_app.sample_sets.schemas import NewFromFile, SkippedRow
from limen_app.schemas import Name, Reply


class PreviewOptions(NewFromFile):
    outputs: list[Name] = Field(
        [], max_length=limits.OUTPUTS, description="By default, Limen suggests them."
    )


class PreviewColumn(Reply):
    name: str
    role: Role
    reason: str | None = Field(description="Why Limen leaves it out.")
    doubt: str | None = Field(description="Why this input may be a result or a label.")
    fault: str | None = Field(description="A cell that does not suit the role, with its row.")
    lower: float | None
    upper: float | None
    categories: list[str] | None
    first_values: list[str]


class FilePreview(Reply):
    problem: str | None = Field(None, description="Why no set could be made so. Null if it can.")
    sheets: list[str] = Field([], description="All of a workbook's.")
    sheet: str | None = Field(None, description="The one that was read.")
    first_lines: list[str] = Field([], description="The file's start, if no table was found.")
    row_count: int = 0
    columns: list[PreviewColumn] = Field([], description="In the file's order.")
    status_column: str | None = Field(None, description="The one that says how each run ended.")
    skipped_rows: list[SkippedRow] = Field([], description="The first 100, such as totals.")
    notes: list[str] = Field([], description="On the rows. A column has its own reason or doubt.")

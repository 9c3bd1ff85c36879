"""Tells a file's format from its content, and decodes its text."""

from limen_app import sizes
from limen_app.errors import InvalidError
from limen_app.sample_sets.files import json_table, workbook
from limen_app.sample_sets.files.layout import Layout
from limen_app.sample_sets.files.text import text_layouts
from limen_app.sample_sets.schemas import FileOptions


def layouts_of(content: bytes, options: FileOptions) -> tuple[list[Layout], list[str]]:
    """Each way to see the file as rows, and a note on any encoding that had to be assumed."""
    if content.startswith(workbook.SIGNATURES):
        return workbook.sheet_layouts(content, options.sheet), []
    content, notes = _as_utf8(content, options.encoding) if content else (content, [])
    if not content or content.isspace():
        raise InvalidError("The file is empty. Export or save it again.")
    if (at := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, at) + 1
        raise InvalidError(
            f"Line {line} holds a NUL byte, so this is not a text table. Save it as CSV or as "
            ".xlsx, or give its `encoding`, such as utf-16-le."
        )
    if json_table.START.match(content):
        sizes.check_json(content)
        return [json_table.json_layout(content)], notes
    sizes.check_lines(content)
    return text_layouts(content), notes


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    from bs4.dammit import UnicodeDammit

    # A table has too few letters for a statistical guess, which reads "T (°C)" as Chinese.
    decoded = UnicodeDammit(
        content, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"]
    )
    used, notes = decoded.original_encoding or "utf-8", []
    if used != encoding and not used.startswith("utf"):
        notes.append(f"The text was read as {used}. If its names look wrong, give `encoding`.")
    return (decoded.unicode_markup or "").encode(errors="replace"), notes

"""Excel workbooks.

They are streamed with openpyxl, so that the limits apply before memory is taken. A reader that
holds a sheet as one block allocates gigabytes for one stray cell far from the table.
"""

import io
from collections.abc import Iterator
from contextlib import closing
from zipfile import ZipFile

from limen_app import limits
from limen_app.errors import InvalidError, RefusalError, TooLargeError
from limen_app.offload import memory
from limen_app.sample_sets.files.layout import Layout

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, and the .xls that is refused by name
_STRICT = b"http://purl.oclc.org/ooxml/"
_NOT_STRICT = (
    "Strict Open XML, which Limen does not read. In Excel, save it as an ordinary Excel Workbook "
    "(.xlsx), or as CSV."
)


def sheet_layouts(content: bytes, chosen: str | None) -> list[Layout]:
    """One for each sheet. Those that are not chosen are left empty."""
    try:
        # One endless row, or a million styles, is parsed whole before any cell can be counted.
        with memory.at_most(limits.WORKBOOK_MEMORY):
            _check_package(content)
            return list(_sheets(content, chosen))
    except MemoryError:
        raise TooLargeError(
            f"A workbook may take at most {limits.WORKBOOK_MEMORY // 2**20} MiB to read. "
            "Save the table as CSV."
        ) from None
    except RefusalError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise InvalidError(
            f"This is not a readable .xlsx workbook ({str(error)[:200]}). "
            "Save it as .xlsx with no password, or as CSV."
        ) from error


def _check_package(content: bytes) -> None:
    if content.startswith(SIGNATURES[1]):
        raise InvalidError(
            "This is an old .xls workbook, or one with a password. Save it as .xlsx with no "
            "password, or as CSV."
        )
    # Python never unpacks more of a member than the size that it declares.
    with ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "_rels/.rels" not in archive.namelist():
            raise InvalidError(
                "This is a ZIP archive or an .ods file, not an .xlsx workbook. Unpack it, or save "
                "it as .xlsx or as CSV."
            )
        with archive.open("_rels/.rels") as relations:
            if _STRICT in relations.read(2**16):
                raise InvalidError(f"This workbook is in {_NOT_STRICT}")
    if size > limits.WORKBOOK_BYTES:
        raise TooLargeError(
            f"A workbook may unpack to at most {limits.WORKBOOK_BYTES // 2**20} MiB, but this "
            f"one unpacks to {size / 2**20:,.0f} MiB. Save the table as CSV."
        )


def _sheets(content: bytes, chosen: str | None) -> Iterator[Layout]:
    from openpyxl import load_workbook

    cells = 0
    with closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book:
        if not book.worksheets:
            raise InvalidError(f"The workbook shows no sheet of cells. It may be in {_NOT_STRICT}")
        if chosen is not None and chosen not in book.sheetnames:
            raise InvalidError(f"There is no sheet {chosen!r}. The sheets are {book.sheetnames}.")
        for sheet in book.worksheets:
            if chosen not in (None, sheet.title):
                yield Layout.of([], sheet.title)
                continue
            # Some writers declare a wrong size, which would cut the table short.
            sheet.reset_dimensions()
            rows = []
            for values in sheet.iter_rows(values_only=True):
                if (cells := cells + max(1, len(values))) > limits.WORKBOOK_CELLS:
                    raise TooLargeError(
                        f"A workbook may span at most {limits.WORKBOOK_CELLS:,} cells. "
                        "Save the table as CSV."
                    )
                rows.append(["" if value is None else str(value) for value in values])
            yield Layout.of(rows, sheet.title)

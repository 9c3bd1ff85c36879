"""Excel workbooks.

They are streamed with openpyxl, so that the limits apply before memory is taken. A reader that
holds a sheet as one block allocates gigabytes for one stray cell far from the table.
"""

import io
from collections.abc import Iterator
from contextlib import closing
from zipfile import ZipFile

from app import limits
from app.errors import InvalidError, RefusalError, TooLargeError
from app.offload import memory
from app.sample_sets.files.layout import Layout

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, and the .xls that is refused by name


def sheet_layouts(content: bytes, chosen: str | None) -> list[Layout]:
    try:
        # One endless row, or a million styles, is parsed whole before any cell can be counted.
        with memory.at_most(limits.WORKBOOK_MEMORY):
            _check_unpacked_size(content)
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


def _check_unpacked_size(content: bytes) -> None:
    # Python never unpacks more of a member than the size that it declares.
    with ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > limits.WORKBOOK_BYTES:
        raise TooLargeError(
            f"A workbook may unpack to at most {limits.WORKBOOK_BYTES // 2**20} MiB, but this "
            f"one unpacks to {size / 2**20:,.0f} MiB. Save the table as CSV."
        )


def _sheets(content: bytes, chosen: str | None) -> Iterator[Layout]:
    from openpyxl import load_workbook

    cells = 0
    with closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book:
        if chosen is not None and chosen not in book.sheetnames:
            raise InvalidError(f"There is no sheet {chosen!r}. The sheets are {book.sheetnames}.")
        for sheet in book.worksheets:
            if chosen not in (None, sheet.title):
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

"""A file of records, such as measured load histories, for an input that has scenarios."""

import csv
from pathlib import Path

import typer


def read_records(path: Path) -> dict[str, list[float]]:
    """Each line is a record: a name or not, and then numbers with commas between."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = [(number, row) for number, row in enumerate(csv.reader(file), 1) if any(row)]
    except (OSError, UnicodeError, csv.Error) as error:
        raise typer.BadParameter(f"Cannot read {path}: {error}") from None
    named, records = bool(lines) and not _is_number(lines[0][1][0]), {}
    for number, row in lines:
        name, cells = (row[0].strip(), row[1:]) if named else (f"line-{number}", row)
        if name in records:
            raise typer.BadParameter(f"{path}, line {number}: the name {name!r} is used again.")
        if not cells or not all(map(_is_number, cells)):
            raise typer.BadParameter(
                f"{path}, line {number}: a record is an optional name and then numbers, with "
                "commas between. The file has no header."
            )
        records[name] = list(map(float, cells))
    return records


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True

"""JSON tables: an array of records, a record on each line, or an object of columns."""

import json
import re
from typing import Any

from app import limits, sizes
from app.errors import InvalidError
from app.sample_sets.files.layout import Layout

START = re.compile(r'\s*(\[\s*[\[{\]]|\{\s*["}])')
_SHAPES = 'A JSON table is an array of records, [{"a": 1, "f": 2}], or an object of columns.'


def json_layout(text: str) -> Layout:
    records = [_flat(record) for record in _records(_documents(text))]
    header = list(dict.fromkeys(name for record in records for name in record))
    if len(header) > limits.FILE_COLUMNS:
        raise InvalidError(f"A table may have at most {limits.FILE_COLUMNS:,} columns.")
    sizes.check_values(len(records) * len(header))
    rows = [[_cell(record.get(name)) for name in header] for record in records]
    return Layout([header], lambda _: enumerate(rows, 1), unit="record")


def _documents(text: str) -> list[Any]:
    decoder, documents, end = json.JSONDecoder(object_pairs_hook=_unique), [], 0
    start = re.compile(r"\S")
    try:
        while following := start.search(text, end):
            document, end = decoder.raw_decode(text, following.start())
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"The file is not JSON: {error}.") from error
    return documents


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise InvalidError(f"A JSON object has a name twice, among {str(names)[:200]}.")
    return record


def _records(documents: list[Any]) -> list[Any]:
    if len(documents) > 1:
        return documents
    (found,) = documents
    if isinstance(found, list):
        return found
    columns = {name: values for name, values in found.items() if isinstance(values, list)}
    if not columns:
        return [found]
    if len(set(map(len, columns.values()))) > 1:
        lengths = {name: len(values) for name, values in columns.items()}
        raise InvalidError(f"The JSON columns differ in length: {str(lengths)[:500]}.")
    sizes.check_rows(max(map(len, columns.values())))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _flat(record: Any) -> dict[str, Any]:
    """A record may group its values, as in {"x": {"a": 1}, "y": {"f": 2}}."""
    if not isinstance(record, dict):
        raise InvalidError(f"{_SHAPES} This one holds {json.dumps(record)[:40]}.")
    groups = (value if isinstance(value, dict) else {key: value} for key, value in record.items())
    return _unique([pair for group in groups for pair in group.items()])


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)

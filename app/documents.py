"""JSON bodies in, and JSON replies of any size out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pydantic_core
from pydantic import BaseModel, ValidationError

from limen_app import limits, sizes
from limen_app.errors import InvalidError
from limen_app.packed_rows import take_rows

Schema = TypeVar("Schema", bound=BaseModel)

JSON = "application/json"
_PARSED_WHOLE = 16 * 2**20  # bytes
_VALUES_AT_ONCE = 50_000


def parse(content: bytes) -> Any:
    try:
        # NaN and Infinity pass, as lax writers emit them, for the checks to name.
        return pydantic_core.from_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise InvalidError(
            f"The body is not JSON: {error}. A table needs the header Content-Type: text/csv."
        ) from error


def read(content: bytes, schema: type[Schema]) -> Schema:
    """A body of points, which FastAPI does not see. In a large one, the lists are `PackedRows`."""
    sizes.check_json(content)
    rest, packed = take_rows(content, parse) if len(content) > _PARSED_WHOLE else (content, {})
    body = validate(parse(rest), schema)
    return body.model_copy(update={n: rows for n, rows in packed.items() if getattr(body, n) == []})


def validate(fields: object, schema: type[Schema]) -> Schema:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise InvalidError(describe(error.errors())) from error


def describe(faults: Iterable[Mapping[str, Any]]) -> str:
    """The first few of pydantic's errors, in plain words."""
    return " ".join(map(_describe, islice(faults, limits.FAULTS_SHOWN)))


def _describe(fault: Mapping[str, Any]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    cause = {
        "extra_forbidden": "there is no such field",
        "missing": "this is required",
        "model_attributes_type": "this must be a JSON object",
        "model_type": "this must be a JSON object",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    if fault["type"] in ("greater_than_equal", "less_than_equal"):
        ((side, bound),) = fault["ctx"].items()
        cause = f"this must be at {'least' if side == 'ge' else 'most'} {bound:.10g}"
    return f"{path.removeprefix('.')[:200] or 'The body'}: {cause[:500]}."


def dump(value: Any) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="null")


def of_call(function: Callable[..., Any], *arguments: Any) -> Iterator[bytes]:
    yield dump(function(*arguments))


def in_one_piece(function: Callable[..., str | bytes], *arguments: Any) -> Iterator[bytes]:
    content = function(*arguments)
    yield content.encode() if isinstance(content, str) else content


def pieces(value: Any) -> Iterator[bytes]:
    """The JSON of nested columns, a little at a time.

    An iterator of (name, value) is an object whose members are made only as they are written.
    """
    if isinstance(value, dict | BaseModel | Iterator):
        yield b"{"
        for place, (name, member) in enumerate(value.items() if isinstance(value, dict) else value):
            yield b"," * bool(place) + dump(name) + b":"
            yield from pieces(member)
        yield b"}"
    elif isinstance(value, list | np.ndarray):
        yield b"["
        for start in range(0, len(value), _VALUES_AT_ONCE):
            part = value[start : start + _VALUES_AT_ONCE]
            yield b"," * bool(start) + dump(part if isinstance(part, list) else part.tolist())[1:-1]
        yield b"]"
    else:
        yield dump(value)

"""An archive's content as plain data, which knows no class of `core`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Record:
    """A stored object. Its fields hold JSON values, arrays and other records."""

    kind: str
    fields: dict[str, Any]


def converted(root: Any, convert: Callable[[str, dict[str, Any]], Any]) -> Any:
    """`root` with each record converted, children first. A shared record stays shared."""
    done: dict[Record, Any] = {}

    def visit(value: Any) -> Any:
        if isinstance(value, Record):
            if value not in done:
                done[value] = convert(value.kind, visit(value.fields))
            return done[value]
        if isinstance(value, dict):
            return {key: visit(item) for key, item in value.items()}
        return [visit(item) for item in value] if isinstance(value, list) else value

    return visit(root)

"""What every handle on a stored resource can do."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self
from urllib.parse import quote

from limen.notebook import Plot
from limen.transport import Json, Transport


class ArrayLike(Protocol):
    def tolist(self) -> Any: ...


Point = Sequence[float | str | None] | Mapping[str, float | str | None] | ArrayLike | float
Points = Sequence[Point] | ArrayLike


class Handle:
    """`info` is the service's last description of the resource, as in the HTTP API."""

    collection: ClassVar[str]

    def __init__(self, transport: Transport, info: Json) -> None:
        self.transport, self.info = transport, info

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    @classmethod
    def fetch(cls, transport: Transport, id: str) -> Self:
        return cls(transport, {"id": id}).refresh()

    @classmethod
    def fetch_all(cls, transport: Transport) -> list[Self]:
        return [cls(transport, info) for info in transport.items(f"/v1/{cls.collection}")]

    @property
    def id(self) -> str:
        return str(self.info["id"])

    @property
    def path(self) -> str:
        return f"/v1/{self.collection}/{quote(self.id, safe='')}"

    def refresh(self) -> Self:
        self.info |= self.transport.call("GET", self.path)
        return self

    def download(self, part: str, query: Json | None = None) -> bytes:
        """A file under the resource's path, such as `plots/map.png`, once it is ready."""
        return self.transport.download("GET", f"{self.path}/{part}", None, _given(query or {}))

    def read(self, part: str, query: Json) -> Json:
        """The same for JSON."""
        return dict(json.loads(self.download(part, query)))

    def _plot(self, part: str, view: Json) -> Plot:
        view = view | {"at": settings(view.get("at")) or None}
        return Plot(self.transport, f"{self.path}/{part}", _given(view))


class Deletable(Handle):
    def rename(self, name: str) -> Self:
        """Refused if another of its kind has the name."""
        self.info |= self.transport.call("PATCH", self.path, {"name": name})
        return self

    def delete(self) -> None:
        self.transport.call("DELETE", self.path)


def settings(values: Mapping[str, Any] | None) -> list[str]:
    return [f"{name}={value}" for name, value in (values or {}).items()]


def _given(query: Json) -> Json:
    return {name: value for name, value in query.items() if value is not None}


def to_rows(points: Points) -> Any:
    """A data frame goes by its columns' names, since their order may not be the declared one."""
    return points.to_dict("records") if hasattr(points, "columns") else points  # type: ignore[union-attr]

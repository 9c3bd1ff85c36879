"""The entry point for Python programs."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from limen import discovery
from limen.resources import Model, SampleSet
from limen.study import Study, Trial
from limen.transport import Json, Transport, to_json

Inputs = Mapping[str, tuple[float, float] | Mapping[str, Any]] | Sequence[Mapping[str, Any]]
Outputs = Sequence[str | Mapping[str, Any]]


class Client:
    """A connection to a Limen service, safe to share between threads.

    `url` and `token` default to LIMEN_URL and LIMEN_TOKEN, then to those of the local `serve`.
    `timeout` bounds one request. `patience` is how long to keep retrying through an outage.
    Where a method takes an id, a name that only one resource has will do.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 120,
        patience: float = 120,
    ) -> None:
        url, token, verifier = discovery.find(url, token)
        self.transport = Transport(url, token, timeout, patience, verifier)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.transport.close()

    def create_sample_set(
        self,
        name: str,
        inputs: Inputs,
        outputs: Outputs,
        **options: Any,
    ) -> SampleSet:
        """`inputs` is as in POST /v1/sample-sets, or maps each name to its bounds or its fields.

        `options` are that request's other fields, such as `allowed`. An input that is one of
        several scenarios is `{"records": ...}`, with values by name or in rows, or a file's path.
        """
        if isinstance(inputs, Mapping):
            inputs = [{"name": key, **self._fields(given)} for key, given in inputs.items()]
        body = {
            **options,
            "name": name,
            "inputs": inputs,
            "outputs": [
                {"name": output} if isinstance(output, str) else output
                for output in ([outputs] if isinstance(outputs, str) else outputs)
            ],
        }
        return SampleSet(self.transport, self.transport.call("POST", "/v1/sample-sets", body))

    def _fields(self, given: tuple[float, float] | Mapping[str, Any]) -> Mapping[str, Any]:
        if not isinstance(given, Mapping):
            return {"lower": given[0], "upper": given[1]}
        if (records := (fields := dict(given)).pop("records", None)) is not None:
            fields["scenarios"] = self.transport.call("POST", "/v1/scenarios", _table(records))[
                "id"
            ]
        return fields

    def create_sample_set_from_file(
        self,
        file: str | PathLike[str],
        outputs: Sequence[str],
        *,
        declare: Sequence[Mapping[str, Any]] = (),
        **options: Any,
    ) -> SampleSet:
        """`options` are those of POST /v1/sample-sets/from-file. `info["upload"]` has notes."""
        return SampleSet(self.transport, self._send("from-file", file, outputs, declare, options))

    def preview_file(
        self,
        file: str | PathLike[str],
        outputs: Sequence[str] = (),
        *,
        declare: Sequence[Mapping[str, Any]] = (),
        **options: Any,
    ) -> Json:
        """What `create_sample_set_from_file` would make of the file. Nothing is stored."""
        return self._send("preview", file, outputs, declare, options)

    def _send(
        self,
        action: str,
        file: str | PathLike[str],
        outputs: Sequence[str],
        declare: Sequence[Mapping[str, Any]],
        options: Json,
    ) -> Json:
        query = {"name": Path(file).stem, "outputs": outputs, **options}
        query["declare"] = list(map(to_json, declare))
        content = Path(file).read_bytes()
        return self.transport.call("POST", f"/v1/sample-sets/{action}", content, **query)

    def sample_set(self, id: str) -> SampleSet:
        return SampleSet.fetch(self.transport, id)

    def model(self, id: str) -> Model:
        return Model.fetch(self.transport, id)

    def study(self, id: str) -> Study:
        return Study.fetch(self.transport, id)

    def trial(self, id: str) -> Trial:
        return Trial.fetch(self.transport, id)

    def sample_sets(self) -> list[SampleSet]:
        return SampleSet.fetch_all(self.transport)

    def models(self) -> list[Model]:
        return Model.fetch_all(self.transport)

    def studies(self) -> list[Study]:
        return Study.fetch_all(self.transport)

    def create_token(self, name: str, role: str, study: str | None = None) -> str:
        """`role` is "owner", "read_only", or "simulator" with the id of its `study`."""
        body = {"name": name, "role": role, "study_id": study}
        return str(self.transport.call("POST", "/v1/tokens", body)["token"])

    def tokens(self) -> list[Json]:
        return list(self.transport.items("/v1/tokens"))

    def revoke_token(self, name: str) -> None:
        self.transport.call("DELETE", f"/v1/tokens/{quote(name, safe='')}")

    def sign_in_link(self, study: Study | None = None, *, read_only: bool = False) -> str:
        """A link that signs one browser in, and opens the dashboard or a study's page."""
        path = self.transport.call("POST", "/v1/sign-in-links", {"read_only": read_only})["path"]
        return self.transport.url + str(path).replace("#", f"?study={study.id}#" if study else "#")


def _table(records: Any) -> Json | bytes:
    """The body of POST /v1/scenarios."""
    if isinstance(records, str | PathLike):
        return Path(records).read_bytes()
    if isinstance(records, Mapping):
        return {"records": records}
    return {"records": {f"row-{number}": row for number, row in enumerate(records, 1)}}

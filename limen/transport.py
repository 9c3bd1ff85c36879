"""HTTP with timeouts and retries. Every write carries a key, so that a retry is safe."""

from __future__ import annotations

import logging
import re
import uuid
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

import pydantic_core

from limen import tls
from limen.errors import LimenError, RefusedError, UnreachableError
from limen.identity import Verifier

# These take most of the command's start-up time, so they are imported where they are used.
if TYPE_CHECKING:
    import httpx
    import tenacity

logger = logging.getLogger("limen")

Json = dict[str, Any]

_TEMPORARY = {408, 429, 502, 503, 504}
_POLL_SECONDS = 20
# Clusters often set a proxy for the internet, which would read the token in plain HTTP.
NO_PROXY = dict.fromkeys(["http://", "all://localhost", "all://127.0.0.1", "all://[::1]"])


class Transport:
    """The requests of one client. With a `verifier`, only a proven service gets the token."""

    run_options: Mapping[str, Any] = {}  # a runner's defaults, where they differ from the usual

    def __init__(
        self,
        url: str,
        token: str,
        timeout: float,
        patience: float,
        verifier: Verifier | None = None,
    ) -> None:
        import httpx

        if not url.startswith(("http://", "https://")):
            raise LimenError(f"The service's URL must start with http:// or https://, not {url!r}.")
        # httpx would quote a malformed header in its error, and so put the token in a log.
        if not fits_a_header(token := token.strip()):
            raise LimenError("The token must be printable ASCII with no spaces.")
        self.url, self.patience = url.rstrip("/"), patience
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(timeout + _POLL_SECONDS, connect=min(timeout, 10)),
            limits=httpx.Limits(max_connections=None),
            mounts=NO_PROXY,
            verify=tls.context(),
            event_hooks={"request": [verifier.watch] if verifier else []},
        )

    def close(self) -> None:
        self._http.close()

    def save(self, file: str | PathLike[str]) -> None:
        raise LimenError("The service keeps this study. `limen backup FILE` copies all it holds.")

    def call(self, method: str, path: str, body: Json | bytes | None = None, **query: Any) -> Json:
        response = self.send(method, path, body, query)
        return pydantic_core.from_json(response.content) if response.content else {}

    def finish(
        self, method: str, path: str, body: Json | None = None, patience: float | None = None
    ) -> Json:
        """Starts slow work, and polls until it ends."""
        response = self.send(method, path, body, {"wait": _POLL_SECONDS}, patience)
        while response.status_code == 202:
            location = response.url.join(response.headers["Location"])
            # The location may hold a path prefix, which the base URL has too.
            path = location.path[location.path.rindex("/v1/") :]
            response = self.send(
                "GET", path, None, {**location.params, "wait": _POLL_SECONDS}, patience
            )
        reply: Json = pydantic_core.from_json(response.content)
        return reply

    def download(self, method: str, path: str, body: bytes | None, query: Json) -> bytes:
        """A table or a plot. Each 202 follows a wait, so asking again at once is no busy loop."""
        while (response := self.send(method, path, body, query)).status_code == 202:
            logger.info("Waiting for a worker.")
        return response.content

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        offset = 0
        while offset is not None:
            page = self.call("GET", path, limit=1000, offset=offset, **query)
            yield from page["items"]
            offset = page["next_offset"]

    def send(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        query: Mapping[str, Any] | None = None,
        patience: float | None = None,
    ) -> httpx.Response:
        """Bytes are sent as a table. Retries with back-off for `patience` seconds."""
        import tenacity

        headers = {} if method == "GET" else {"Idempotency-Key": uuid.uuid4().hex}
        if body is not None:
            headers["Content-Type"] = "text/csv" if isinstance(body, bytes) else "application/json"
        content = to_json(body).encode() if isinstance(body, dict) else body
        request = self._http.build_request(
            method, path, content=content, params=query, headers=headers
        )
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnreachableError),
            wait=tenacity.wait_random_exponential(multiplier=0.2, max=15),
            stop=tenacity.stop_before_delay(self.patience if patience is None else patience),
            reraise=True,
        )
        return retrying(self._send_once, request, retrying)

    def _send_once(self, request: httpx.Request, retrying: tenacity.Retrying) -> httpx.Response:
        import httpx

        tries = retrying.statistics["attempt_number"]
        try:
            response = self._http.send(request)
            if response.status_code in _TEMPORARY:
                response.raise_for_status()
        except httpx.HTTPError as error:
            if reason := tls.distrust(error):
                raise LimenError(f"{self.url} is not trusted: {reason}") from error
            cause = _detail(error.response) if isinstance(error, httpx.HTTPStatusError) else error
            message = f"Cannot reach Limen at {self.url}: {cause}"
            if tries == 4:
                logger.warning("%s. Still trying.", message.rstrip("."))
            raise UnreachableError(message) from error
        # A deletion whose reply was lost finds nothing the second time.
        deleted = request.method == "DELETE" and response.status_code == 404 and tries > 1
        if not (response.is_success or deleted):
            raise RefusedError(response.status_code, _detail(response))
        return response


def fits_a_header(token: str) -> bool:
    """Printable ASCII with no spaces."""
    return bool(re.fullmatch(r"[!-~]+", token))


def to_json(value: Any) -> str:
    """Arrays and NumPy's scalars become lists and numbers, with no need to import NumPy."""
    return pydantic_core.to_json(value, fallback=lambda item: item.tolist()).decode()


def _detail(response: httpx.Response) -> str:
    if response.headers.get("Content-Type") == "application/problem+json":
        return str(response.json()["detail"])
    return f"{response.status_code} {response.reason_phrase} from {response.url}"

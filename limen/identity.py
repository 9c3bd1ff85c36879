"""Makes a service prove that it is the user's own, before the client sends it a token.

Whoever takes a port after a service has gone, or holds the same port on another login node, can
answer at its address. So `serve` keeps a key in the user's data directory, and signs a challenge
with it. The client asks on each new connection, and sends the token only on that connection.
"""

from __future__ import annotations

import hmac
import json
import secrets
import socket
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpcore
    import httpx

PATH = "/identity"
CHALLENGE, PROOF, PLACE = "Limen-Challenge", "Limen-Proof", "Limen-Place"
_MAX_REPLY_BYTES = 2**16


def answer(key: str, challenge: str, url: str) -> dict[str, str]:
    """The reply's headers. They sign where the service is, so that a relay to it shows."""
    place = json.dumps([url, socket.gethostname()])
    return {PLACE: place, PROOF: _sign(key, challenge, place)}


@dataclass(frozen=True)
class Verifier:
    """Checks each new connection to `url`.

    A `recorded` address must be the service's own. One that the user gave may be a tunnel to it.
    """

    url: str
    key_file: Path
    recorded: bool

    def watch(self, request: httpx.Request) -> None:
        """An httpx request hook."""
        request.extensions["trace"] = partial(self._on_event, request)

    def _on_event(self, request: httpx.Request, event: str, details: dict[str, Any]) -> None:
        import httpcore

        last_step = "start_tls" if request.url.scheme == "https" else "connect_tcp"
        if not event.endswith(f".{last_step}.complete"):
            return
        stream = details["return_value"]
        try:
            if doubt := self._doubt(stream, request.extensions["timeout"]):
                raise httpcore.ConnectError(f"the token was not sent, because {doubt}")
        except BaseException:
            stream.close()
            raise

    def _doubt(self, stream: httpcore.NetworkStream, timeout: dict[str, float]) -> str | None:
        challenge = secrets.token_hex(16)
        headers = self._ask(stream, challenge, timeout)
        place, proof = headers.get(PLACE, ""), headers.get(PROOF, "")
        key = self.key_file.read_text().strip() if self.key_file.exists() else ""
        if not (key and hmac.compare_digest(proof.encode(), _sign(key, challenge, place).encode())):
            return (
                f"what answers there is not the `limen serve` of {self.key_file.parent}. "
                "Start that again, or set both LIMEN_URL and LIMEN_TOKEN for another service."
            )
        url, host = json.loads(place)
        local = ip_address(stream.get_extra_info("server_addr")[0]).is_loopback
        if self.recorded and (url != self.url or (local and host != socket.gethostname())):
            return f"your service is at {url} on the host {host}. To use a tunnel, set LIMEN_URL."
        return None

    def _ask(
        self, stream: httpcore.NetworkStream, challenge: str, timeout: dict[str, float]
    ) -> httpx.Headers:
        import httpcore
        import httpx

        url = httpx.URL(self.url + PATH)
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, target=url.raw_path)
        headers = [(b"Host", url.netloc), (CHALLENGE.encode(), challenge.encode())]
        connection, size = httpcore.HTTP11Connection(target.origin, stream), 0
        with connection.stream(
            "GET", target, headers=headers, extensions={"timeout": timeout}
        ) as reply:
            # Read to its end, the reply leaves the connection open for the real request.
            for chunk in reply.iter_stream():
                if (size := size + len(chunk)) > _MAX_REPLY_BYTES:
                    return httpx.Headers()
        if reply.status == 204 and connection.is_closed():
            raise httpcore.ConnectError("a proxy closes each connection. Set LIMEN_TOKEN.")
        return httpx.Headers(reply.headers)


def _sign(key: str, challenge: str, place: str) -> str:
    return hmac.new(key.encode(), json.dumps([challenge, place]).encode(), "sha256").hexdigest()

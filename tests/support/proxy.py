"""A reverse proxy on loopback that serves a service below a path prefix."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


@contextmanager
def behind_prefix(target, prefix):
    class Forwarder(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{prefix}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            path = self.path.removeprefix(prefix)
            reply = upstream.request(self.command, path, content=body, headers=dict(self.headers))
            with suppress(ConnectionError):  # the browser has gone to another page
                self.send_response_only(reply.status_code)
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.content)
            return None

        do_GET = do_POST = do_PATCH = do_DELETE = forward  # noqa: N815

    with (
        httpx.Client(base_url=target, timeout=120, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()

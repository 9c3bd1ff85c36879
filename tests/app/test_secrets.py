"""A secret reaches only its owner and its own service."""

import os
import pty
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from limen import Client, UnreachableError, identity
from testbed.service import LIMEN, Service, environment


@contextmanager
def stranger(port=0, relay=None):
    """Another user's server, which may pass challenges on. Yields its URL and what it heard."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            heard.append(f"{self.path}\n{self.headers}")
            self.send_response_only(200)
            if relay:
                real = httpx.get(relay + self.path, headers=dict(self.headers), trust_env=False)
                for name in (identity.PLACE, identity.PROOF):
                    self.send_header(name, real.headers.get(name, ""))
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", heard
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMEN_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("LIMEN_URL", raising=False)
    monkeypatch.delenv("LIMEN_TOKEN", raising=False)


def test_serve_prints_a_link_to_a_terminal_and_not_to_a_log(sqlite_service, tmp_path):
    assert "limen link" in sqlite_service.log
    assert "#code" not in sqlite_service.log
    screen, terminal = pty.openpty()
    command = [LIMEN, "serve", "--port", "0", "--workers", "0"]
    with subprocess.Popen(
        command, env=environment(LIMEN_DATA_DIR=tmp_path), stdout=terminal
    ) as ran:
        os.close(terminal)
        with os.fdopen(screen) as lines:
            try:
                link = next(line for line in lines if "try it" in line).split()[-1]
                url, code = link.split("/#code=")
                assert httpx.post(f"{url}/sign-in", json={"code": code}, trust_env=False).is_success
            finally:
                ran.terminate()
                ran.wait()


def test_whoever_takes_a_killed_services_port_gets_no_token(tmp_path):
    with Service(tmp_path, workers=0, token=None) as service:
        connected = Client(patience=0)
        assert connected.tokens()
        service.kill()
        halves = [{}, {"url": service.url}, {"token": service.token}]
        with stranger(service.port) as (_, heard):
            for client in [connected, *(Client(**half, patience=0) for half in halves)]:
                with client, pytest.raises(UnreachableError, match="token was not sent"):
                    client.tokens()
    assert len(heard) == 4
    assert service.token not in "".join(heard)


def test_a_relay_gets_no_token_and_a_client_outlives_a_restart(tmp_path, monkeypatch):
    with Service(tmp_path, workers=0, token=None) as service:
        lasting = Client(patience=0)
        assert lasting.tokens()
        with stranger(relay=service.url) as (url, heard):
            (tmp_path / "url").write_text(url)
            with pytest.raises(UnreachableError, match=f"your service is at {service.url}"):
                Client(patience=0).tokens()
        assert service.token not in "".join(heard)
    with Service(tmp_path, workers=0, token=None, port=service.port), lasting:
        assert lasting.tokens()
        # On another login node, the same loopback port may be anyone's tunnel to the service.
        monkeypatch.setattr(socket, "gethostname", lambda: "login2")
        with pytest.raises(UnreachableError, match="set LIMEN_URL"):
            Client(patience=0).tokens()
        with Client(service.url) as own_tunnel:
            assert own_tunnel.tokens()


def test_a_tokens_links_and_browsers_are_bounded(service):
    owners = service.client.sign_in_link().partition("#code=")[2]
    with Client(service.url, service.client.create_token("eager", "read_only")) as reader:
        for number in range(120):
            code = reader.sign_in_link().partition("#code=")[2]
            if number < 60:
                assert service.http.post("/sign-in", json={"code": code}).is_success
    kinds = [token["kind"] for token in service.client.tokens()]
    for kept in (code, owners):
        assert service.http.post("/sign-in", json={"code": kept}).is_success
    service.client.revoke_token("eager")
    left = [token["kind"] for token in service.client.tokens()]
    # The owner's link has become a browser meanwhile.
    assert kinds.count("link") - left.count("link") == 51
    assert kinds.count("browser") - left.count("browser") == 49

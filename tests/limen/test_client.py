import socket
import socketserver
import threading
import time

import pytest

from limen import Client, LimenError, PausedError, RefusedError
from testbed.problems import branin_set, simulate


def test_run_drives_a_study_in_parallel_and_reports_exceptions(client):
    study, together = branin_set(client, 0).create_study(10, budget=20), threading.Barrier(4)
    calls = []

    def simulator(a, b):
        calls.append(a)
        if len(calls) <= 4 and together.wait(60) == 0:
            raise ArithmeticError("diverged")
        return simulate(a, b)

    tally = study.run(simulator, parallel=4)
    assert (tally.completed, tally.failed, len(set(calls))) == (19, 1, 20)
    assert [t.info["reason"] for t in study.trials("failed")] == ["ArithmeticError: diverged"]


def test_heartbeats_carry_a_run_past_its_lease(client):
    study = branin_set(client).create_study(10, budget=13)
    study.run(lambda a, b: time.sleep(3) or 1.0, parallel=2, lease_seconds=2)
    assert [len(trial.info["attempts"]) for trial in study.trials()] == [1]


def test_mistakes_in_the_function_stop_the_loop_and_lose_nothing(client, tmp_path):
    study = branin_set(client).create_study(10)
    with pytest.raises(TypeError):
        study.run(lambda x: 1.0)
    with pytest.raises(RefusedError, match="no column 'g'"):
        study.run(lambda a, b: {"g": 7.25}, directory=tmp_path)
    assert "7.25" in next(tmp_path.glob("undelivered/*.refused")).read_text()
    assert [trial.info["status"] for trial in study.trials()] == ["waiting"]
    with pytest.raises(PausedError, match="ZeroDivisionError"):
        study.run(lambda a, b: 1 / 0)


def test_writes_whose_replies_are_lost_take_effect_once(service):
    seen = set()

    class LosesEachFirstReply(socketserver.BaseRequestHandler):
        def handle(self):
            request = self.request.recv(2**16)
            if not request.startswith(b"GET") and request.endswith(b"\r\n\r\n"):
                request += self.request.recv(2**16) if b"Content-Length" in request else b""
            with socket.create_connection(("127.0.0.1", service.port)) as upstream:
                upstream.sendall(request.replace(b"keep-alive", b"close"))
                reply = upstream.makefile("rb").read()
            if request in seen:
                self.request.sendall(reply)
            seen.add(request)

    before = len(service.client.sample_sets())
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), LosesEachFirstReply) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            samples = branin_set(
                Client(f"http://127.0.0.1:{proxy.server_address[1]}", service.token)
            )
            study = samples.create_study(10)
            study.ask().trials[0].tell(1.0)
            assert study.refresh().info["trial_count"] == 1
            assert samples.refresh().info["sample_count"] == 13
            assert len(service.client.sample_sets()) == before + 1
            study.delete()
            samples.delete()
        finally:
            proxy.shutdown()


def test_the_token_reaches_neither_a_proxy_nor_an_error_message(sqlite_service, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        # 127.1 is loopback too, but stands here for a host that is not exempt by name.
        url = f"http://127.1:{sqlite_service.port}"
        with Client(url, f"{sqlite_service.token}\r\n", timeout=1, patience=0) as direct:
            assert direct.tokens()[0]["name"] == "owner"
    with pytest.raises(LimenError, match="printable ASCII") as refused:
        Client(url, "two halves")
    assert "halves" not in str(refused.value)

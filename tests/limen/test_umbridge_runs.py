"""`limen run --umbridge`, with a server as slow as a cluster's load balancer."""

import json
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.limen.site import attempts, signal_tree

INPUTS = {"a": (0, 1), "alloy": {"categories": ["tin", "7075"]}}


class Model(BaseHTTPRequestHandler):
    """Answers `server.held` only once the test allows it. Its output is the second input."""

    def answer(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if self.path == self.server.held:
            self.server.reached.set()
            self.server.go.wait(60)
        reply = {"models": ["m"], "inputSizes": [2], "outputSizes": [1]}
        if self.path == "/Evaluate":
            reply = {"output": [[10 + request["input"][0][1]]]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = answer  # noqa: N815


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.held, server.reached, server.go = None, threading.Event(), threading.Event()
        server.options = "--umbridge", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.go.set()
        server.shutdown()


def test_a_slow_description_is_waited_for_and_a_category_goes_by_its_index(site, server):
    server.held, study = "/InputSizes", site.study(4, INPUTS)
    runner = site.start(study, None, *server.options)
    runner.wait_for_log("Waiting for the UM-Bridge server")
    server.go.set()
    assert runner.popen.wait(30) == 0
    assert {(t.x["alloy"], t.info["y"]["f"]) for t in study.trials()} == {("tin", 10), ("7075", 11)}


def test_a_suspension_does_not_count_against_its_time_limit(site, server):
    server.held, study = "/Evaluate", site.study(1, INPUTS)
    runner = site.start(study, None, *server.options, "--time-limit", 2)
    assert server.reached.wait(30)
    signal_tree(runner.popen.pid, signal.SIGSTOP)
    time.sleep(2.2)
    signal_tree(runner.popen.pid, signal.SIGCONT)
    time.sleep(0.2)
    server.go.set()
    assert (runner.popen.wait(30), attempts(study)) == (0, [["completed"]])

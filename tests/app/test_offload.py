"""Heavy requests run in children of the API, which take turns and can be lost without harm."""

import asyncio
import os
import socket
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from limen_app import limits
from limen_app.errors import QueueFullError, TooLargeError, UnavailableError
from limen_app.offload.pool import Caller, Lane, Pool
from limen_app.offload.spool import SMALL_BYTES, Allowance, Spool
from limen_app.storage.database import Database
from testbed.problems import branin_set
from testbed.service import Service, eventually


def children(service):
    found = psutil.Process(service.popen.pid).children()
    return [child for child in found if "limen_app.offload" in " ".join(child.cmdline())]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_request(service, path):
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=60)
    head = f"GET {path} HTTP/1.1\r\nHost: limen\r\nAuthorization: Bearer {service.token}\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def test_simulators_and_pages_do_not_wait_for_plots_that_are_stuck(tmp_path):
    with Service(tmp_path) as service, ExitStack() as readers:
        samples = branin_set(service.client)
        study, plot = samples.create_study(10), f"{samples.path}/plots/scatter.svg"
        service.http.get(plot).raise_for_status()
        (child,) = children(service)
        assert child.nice() > os.nice(0)
        child.suspend()
        first = readers.enter_context(start_request(service, plot))

        (trial,) = study.ask().trials
        for _ in range(79):
            readers.enter_context(start_request(service, plot))
        service.http.post(f"/v1/trials/{trial.id}/heartbeat").raise_for_status()
        assert service.http.post(f"/v1/trials/{trial.id}/tell", json={"y": 1}).json()["row"] == 13
        assert study.ask().trials
        assert study.id in service.http.get(f"/fragments/page?study={study.id}").text

        child.kill()
        assert first.recv(12) == b"HTTP/1.1 503"
        readers.close()
        assert "<svg" in service.http.get(plot).text

        left = children(service)
        service.popen.kill()
        eventually(lambda: left and all(map(has_ended, left)))
    assert "Traceback" not in service.log


@pytest.fixture(scope="module")
def in_a_pool(tmp_path_factory):
    """Runs `work(pool)`."""
    pool = Pool(Database(f"sqlite:///{tmp_path_factory.mktemp('pool') / 'unused.db'}"))
    with asyncio.Runner() as runner:
        runner.run((running := pool.running()).__aenter__())
        yield lambda work: runner.run(work(pool))
        runner.run(running.__aexit__(None, None, None))


def test_callers_take_turns_in_a_lane(in_a_pool):
    async def work(pool):
        callers = [Caller("eager")] * 20 + [Caller("other")]
        return await asyncio.gather(*(pool.value(Lane.PLOTS, c, time.time_ns) for c in callers))

    *eager, other = in_a_pool(work)
    assert eager[0] < other < eager[1]


def test_a_call_that_takes_too_much_memory_is_stopped(in_a_pool, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_MEMORY", 2**25)
    with pytest.raises(TooLargeError, match="more memory"):
        in_a_pool(lambda pool: pool.value(Lane.BULK, Caller(), np.ones, 2**27))
    assert in_a_pool(lambda pool: pool.value(Lane.BULK, Caller(), abs, -1)) == 1


def test_a_call_is_stopped_once_its_client_has_left(in_a_pool, monkeypatch):
    monkeypatch.setattr(Lane, "patience", 0)
    answers = iter([False])

    async def has_left():
        return next(answers, True)

    with pytest.raises(UnavailableError, match="client left"):
        in_a_pool(lambda pool: pool.value(Lane.BULK, Caller("", has_left), time.sleep, 300))


def test_waiting_bodies_share_an_allowance_that_small_ones_never_need():
    allowance = Allowance(2**20, "bodies")
    large, refused, small, later = (Spool(allowance) for _ in range(4))
    large.write(bytes(2**20))
    with pytest.raises(QueueFullError, match="1 MiB of bodies"):
        refused.write(bytes(SMALL_BYTES + 1))
    small.write(bytes(SMALL_BYTES))
    for spool in (large, refused, small):
        spool.close()
    later.write(content := os.urandom(2**20))
    assert later.read() == content

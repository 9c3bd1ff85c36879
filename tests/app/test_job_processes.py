"""The child processes in which a worker computes."""

import shutil
from contextlib import suppress

import numpy as np
import psutil
import pytest

from testbed.problems import branin_set, step
from testbed.service import Service, eventually
from tests.support.processes import workers_of


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    """Too long for the path of a Unix socket."""
    (folder := tmp_path_factory.mktemp("scratch") / ("t" * 110)).mkdir()
    return folder


@pytest.fixture(scope="module")
def service(tmp_path_factory, temporary):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(temporary))
        starting = Service(tmp_path_factory.mktemp("service"))
    with starting as running:
        yield running


def fork_server(service):
    (worker,) = workers_of(service)
    (server,) = worker.children()
    return server


def long_jobs(service):
    """The children that have lost their priority."""
    found, server = [], fork_server(service)
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if child.nice() > server.nice() else []
    return found


def large_studies(client, count):
    names = [f"f{index}" for index in range(20)]
    samples = client.create_sample_set("large", dict.fromkeys("abcdef", (0, 1)), names)
    x = np.random.default_rng(0).random((1500, 6))
    samples.upload(x, np.sin(np.outer(x.sum(axis=1), np.linspace(2, 3, 20))))
    conditions = [{"output": name, "threshold": 0.5} for name in names]
    return [samples.create_study(conditions=conditions) for _ in range(count)]


def test_large_studies_hold_up_no_small_one_and_stop_when_deleted(service, http, client):
    studies = large_studies(client, 13)
    asks = [http.post(f"{study.path}/ask?wait=0").headers["location"] for study in studies]
    eventually(lambda: len(long_jobs(service)) == 2)
    assert step(branin_set(client).create_study(10)).info["status"] == "completed"
    assert {http.get(f"{ask}?wait=0").status_code for ask in asks} == {202}
    for study in reversed(studies):
        http.delete(study.path)
    eventually(lambda: not long_jobs(service), 10)


def test_a_cancelled_ask_stops_its_job_and_a_killed_job_starts_again(service, http, client):
    (study,) = large_studies(client, 1)
    ask = http.post(f"{study.path}/ask?wait=0").headers["location"]
    (first,) = eventually(lambda: long_jobs(service))
    first.kill()
    (second,) = eventually(lambda: set(long_jobs(service)) - {first})
    http.post(f"{ask}/cancel")
    eventually(lambda: not second.is_running(), 10)
    assert study.refresh().info["status"] == "active"


def test_an_ask_does_not_wait_for_a_step_of_history(service, http, client):
    (study,) = large_studies(client, 1)
    http.get(f"{study.path}/history?wait=0")
    (filling,) = eventually(lambda: long_jobs(service))
    filling.suspend()
    http.post(f"{study.path}/ask?wait=0")
    eventually(lambda: not filling.is_running(), 10)
    http.delete(study.path)
    eventually(lambda: not long_jobs(service), 10)


def test_an_analysis_that_fails_is_not_tried_again_for_each_poll(service, http, client):
    (study,) = large_studies(client, 1)
    path, killed = f"{study.path}/estimate", set()
    http.get(f"{path}?wait=0")
    for _ in range(3):
        (child,) = eventually(lambda: set(long_jobs(service)) - killed)
        child.kill()
        killed.add(child)
    for wait in (30, 0, 0):
        assert "was killed" in http.get(f"{path}?wait={wait}").json()["detail"]
    study.resume()
    assert http.get(f"{path}?wait=0").status_code == 202
    http.delete(study.path)


def test_training_needs_no_temporary_directory(client, temporary):
    assert branin_set(client).train().info["status"] == "ready"
    shutil.rmtree(temporary)
    assert branin_set(client).train().info["status"] == "ready"


def test_a_worker_that_cannot_start_processes_is_not_called_well(service, http, client):
    assert http.get("/health").json()["status"] == "ok"
    fork_server(service).kill()
    reply = eventually(lambda: (found := http.get("/health")).json()["status"] != "ok" and found)
    assert (reply.status_code, reply.json()["worker"]) == (200, False)
    assert "No worker" in reply.json()["reason"]
    assert branin_set(client).train().info["status"] == "ready"
    assert http.get("/health").json()["status"] == "ok"

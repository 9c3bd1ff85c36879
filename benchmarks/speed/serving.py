"""The service's own cost: requests, large bodies, starting and idling."""

import io
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
from fastapi import FastAPI
from sqlalchemy import text

from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import split_of, train
from benchmarks.speed.timing import best, once
from limen_app.storage.database import Database
from limen_app.storage.urls import sqlite_url
from testbed.postgres import free_port
from testbed.problems import slow_set
from testbed.service import LIMEN, Service, children_of, eventually

ROWS = 100_000
SIX_INPUTS = dict.fromkeys("abcdeg", (0, 1))
empty = FastAPI()


@empty.get("/")
async def nothing():
    return {}


def trained(client):
    split = split_of("Hartmann-6", 200)
    samples = client.create_sample_set("hartmann", SIX_INPUTS, ["f"])
    samples.upload(split.x, split.y)
    return split, samples.train()


def _load(url, token, connections):
    """Requests a second, and the 99th percentile of their times in milliseconds."""
    command = ["wrk", "-t1", f"-c{connections}", "-d4s", "--latency", url]
    report = subprocess.check_output([*command, "-H", f"Authorization: Bearer {token}"], text=True)
    assert "Non-2xx" not in report, report
    value, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    rate = float(re.search(r"Requests/sec:\s+(\S+)", report)[1])
    return rate, float(value) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]


def requests(database):
    columns = ["Connections", "A second", "Share of an empty route's", "p99, ms", "While training"]
    heading("One-point predictions with `auto`, sd included", columns)
    port = free_port()
    bare = [sys.executable, "-m", "uvicorn", f"{__name__}:empty", f"--port={port}"]
    with (
        running_service(database) as service,
        subprocess.Popen([*bare, "--no-access-log"], stderr=subprocess.PIPE, text=True) as peer,
    ):
        try:
            next(line for line in peer.stderr if "running on" in line)
            path = f"{trained(service.client)[1].path}/predictions?x=0.1,0.2,0.3,0.4,0.5,0.6"
            service.http.get(path).raise_for_status()
            slow = {"sample_set_id": slow_set(service.client).id}
            for connections in (1, 32):
                theirs, _ = _load(f"http://127.0.0.1:{port}/", service.token, connections)
                ours, calm = _load(service.url + path, service.token, connections)
                job = service.http.post("/v1/models?wait=1", json=slow).headers["location"]
                _, busy = _load(service.url + path, service.token, connections)
                service.http.post(f"{job}/cancel").raise_for_status()
                row(connections, round(ours), f"{ours / theirs:.0%}", calm, busy)
                time.sleep(1)
        finally:
            peer.kill()


def _bare_insert(url, x, y):
    database, values = Database(url), [tuple(point) for point in np.c_[x, y].tolist()]
    with database.write() as session:
        columns = ", ".join(f"c{j} DOUBLE PRECISION" for j in range(7))
        session.execute(text(f"CREATE TABLE bare ({columns})"))

    def insert():
        with database.writer.begin() as connection:
            marks = ", ".join(["?" if database.file else "%s"] * 7)
            connection.exec_driver_sql(f"INSERT INTO bare VALUES ({marks})", values)

    return best(insert)[0]


def bulk(database):
    heading(f"{ROWS:,} points of 6 inputs over HTTP", ["Path", "Seconds", "Ratio", "To"])
    x = np.random.default_rng(0).random((ROWS, 6))
    with running_service(database) as service:

        def post(path, content, kind):
            reply = service.http.post(path, content=content, headers={"Content-Type": kind})
            return reply.raise_for_status()

        split, model = trained(service.client)
        core = best(train(split.x, split.y).predict, x)[0]
        np.save(array := io.BytesIO(), x)
        for label, suffix, content, kind in (
            ("JSON", "", json.dumps({"x": x.tolist()}).encode(), "application/json"),
            ("`.npy`", ".npy", array.getvalue(), "application/octet-stream"),
        ):
            ours = best(post, f"{model.path}/predictions{suffix}", content, kind)[0]
            row(f"Predict, as {label}", ours, ours / core, "the time in `core`")
        ours = best(model.predict, x)[0]
        row("Predict, through the client", ours, ours / core, "the time in `core`")

        y = x.sum(axis=1)
        bare = _bare_insert(service.database or sqlite_url(service.folder / "limen.db"), x, y)
        np.savetxt(table := io.BytesIO(), np.c_[x, y], "%.17g", ",", "\n", "a,b,c,d,e,g,f", "", "")
        document = json.dumps({"x": x.tolist(), "y": y[:, None].tolist()}).encode()
        for label, content, kind in (
            ("JSON", document, "application/json"),
            ("CSV", table.getvalue(), "text/csv"),
        ):
            sets = [service.client.create_sample_set("bulk", SIX_INPUTS, ["f"]) for _ in range(4)]
            ours = min(once(post, f"{s.path}/samples", content, kind)[0] for s in sets)
            row(f"Upload, as {label}", ours, ours / bare, "a bare bulk insert")


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    own = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(_cpu_seconds, children_of(pid)))


def _first_answer(folder, database):
    service = Service(folder, database, port=(port := free_port()))
    with httpx.Client(trust_env=False) as http:

        def answers():
            try:
                return http.get(f"http://127.0.0.1:{port}/health").is_success
            except httpx.ConnectError:
                return False

        seconds = once(eventually, answers)[0]
    service.kill()
    return seconds


def idle(database):
    heading("Starting and idling", ["What", "Measured"])
    with running_service(database) as service:
        time.sleep(8)
        before = _cpu_seconds(service.popen.pid)
        time.sleep(20)
        row(
            "Idle, with one worker",
            f"{(_cpu_seconds(service.popen.pid) - before) / 20:.1%} of a core",
        )
        starts = [_first_answer(service.folder / str(k), service.database) for k in range(3)]
        row("`serve` to its first answer", f"{np.median(starts):.2f} s")
    row("`limen --help`", f"{best(subprocess.check_output, [LIMEN, '--help'])[0]:.2f} s")

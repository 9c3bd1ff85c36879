"""Many simulators finish a study on loopback, while every kind of process is killed."""

import itertools
import json
import logging
import multiprocessing
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress

import numpy as np

from limen import Client, UnreachableError
from limen_app.storage.urls import sqlite_url
from testbed.functions import hartmann6
from testbed.postgres import free_port
from testbed.service import TOKEN, Process, Service

CLIENTS_PER_PROCESS = 20


def simulate_clients(url, study_id, count, folder, lease):
    """Each result has a random tag, and is written down once the service has acknowledged it."""

    def simulate(**x):
        time.sleep(random.expovariate(1.0))
        return {"f": hartmann6(np.array([list(x.values())]))[0], "tag": random.random()}

    class Witness(logging.Handler):
        def emit(self, record):
            if record.levelno == logging.INFO:
                number, _, y = record.args
                with (folder / "acknowledged").open("a") as file:
                    file.write(json.dumps([number, y]) + "\n")

    logging.getLogger("limen").addHandler(Witness())
    logging.getLogger("limen").setLevel(logging.INFO)
    Client(url, TOKEN).study(study_id).run(simulate, count, lease_seconds=lease, directory=folder)


class Cluster:
    """Two API nodes, two workers and the clients. `kill` replaces one with SIGKILL."""

    def __init__(self, folder, postgres):
        self.folder, self.postgres, self.running = folder, postgres, {}
        self.database = postgres.new_database() if postgres else sqlite_url(folder / "limen.db")
        self.ports, self.simulators = [free_port(), free_port()], None
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports]

    def start(self, kind, index):
        if kind == "api":
            process = Service(self.folder, self.database, workers=0, port=self.ports[index])
        elif kind == "worker":
            process = Process(self.folder, "worker", "--database", self.database)
        else:
            arguments = self.urls[index % 2], *self.simulators
            process = multiprocessing.get_context("spawn").Process(
                target=simulate_clients, args=arguments
            )
            process.start()
        self.running[kind, index] = process

    def kill(self, kind):
        if kind == "postgresql":
            self.postgres.crash()
            self.postgres.start()
            return
        key = random.choice([key for key in self.running if key[0] == kind])
        self.running[key].kill()
        self.start(*key)

    def revive(self):
        """Does a service manager's job, for a node that could not start during an outage."""
        for key, process in list(self.running.items()):
            if key[0] != "client" and process.popen.poll() is not None:
                self.start(*key)

    def close(self):
        for process in self.running.values():
            process.kill()


def soak(folder, postgres, clients, trials, pause=8.0, lease=30.0, seconds=1800):
    deadline, kills = time.monotonic() + seconds, Counter()
    with ExitStack() as stack:
        stack.callback((cluster := Cluster(folder, postgres)).close)
        for kind, index in itertools.product(["api", "worker"], range(2)):
            cluster.start(kind, index)
        client = Client(cluster.urls[0], TOKEN)
        samples = client.create_sample_set("soak", dict.fromkeys("abcdeg", (0, 1)), ["f", "tag"])
        study = samples.create_study(-0.5, output="f", budget=trials, max_attempts=100)
        cluster.simulators = study.id, min(clients // 2, CLIENTS_PER_PROCESS), folder, lease
        for index in range(clients // cluster.simulators[1]):
            cluster.start("client", index)
        victims = itertools.cycle(["client", "worker", "api"] + ["postgresql"] * bool(postgres))
        watcher, completed = Client(cluster.urls[0], TOKEN, patience=0), 0
        while study.info["status"] == "active":
            assert time.monotonic() < deadline, f"The study did not end: {study.info}"
            # Only after progress, or on a slow machine the victims would never finish starting.
            if study.info["completed_trials"] > completed:
                completed = study.info["completed_trials"]
                cluster.kill(victim := next(victims))
                kills[victim] += 1
            time.sleep(pause if kills else 0.2)
            cluster.revive()
            with suppress(UnreachableError):
                study.info = watcher.study(study.id).info
        assert study.info["status"] == "done", study.info
        report = audit(study, samples, folder, trials)
    return report | {"kills": dict(kills), "seconds": round(time.monotonic() + seconds - deadline)}


def audit(study, samples, folder, count):
    trials, rows = [trial.info for trial in study.trials()], samples.samples()
    assert len(trials) == len(rows) == len({tuple(t["x"].values()) for t in trials}) == count
    assert sorted((t["row"], t["x"], t["y"]) for t in trials) == [
        (r["row"], r["x"], r["y"]) for r in rows
    ]
    stored = Counter(json.dumps([t["number"], a["y"]]) for t in trials for a in t["attempts"])
    acknowledged = (folder / "acknowledged").read_text().splitlines()
    assert acknowledged
    assert all(stored[line] == 1 for line in acknowledged)
    return {"acknowledged": len(acknowledged), "attempts": stored.total()}

"""Saves a small database as this release writes it: `python -m tests.support.fixture`.

Run it once for each release that changes the storage, and never change a saved one.
"""

import json
import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from limen import __version__
from testbed.problems import branin_set, design, simulate, step
from testbed.service import Service

FOLDER = Path(__file__).parents[1] / "fixtures"
POINTS = [[0.2, 0.7], [0.55, 0.15], [1.1, 0.5]]


def answers(client):
    """What must not change: for each model and study, by name."""
    found = {}
    for model in client.models():
        if model.info["name"] != "queued":
            prediction = model.predict(POINTS)["f"]
            found[model.info["name"]] = prediction.mean + prediction.sd
    for study in client.studies():
        prediction, rows = study.predict(POINTS), client.sample_set(study.info["sample_set_id"])
        stored = [[*row["x"].values(), row["y"]["f"], row["excluded"]] for row in rows.samples()]
        found[study.info["name"]] = (
            prediction["mean"] + prediction["sd"] + np.ravel(stored).tolist()
        )
        found[study.info["name"]] += prediction["probability"] or []
    return found


def save(folder):
    with Service(folder) as service:
        samples = branin_set(service.client)
        samples.exclude(3, "a coarse mesh")
        for method in ("auto", "ues", "svr"):
            samples.train(method, name=method)
        samples.train("optimized", name="sparse", components=["sparse_polynomial", "kriging_ridge"])
        step(branin_set(service.client).create_study(goal="minimise", name="lowest"))
        verdicts = branin_set(service.client, 0)
        verdicts.upload(design(10), 1.0 * (design(10)[:, 0] > 0.4))
        verdicts.create_study(0.5, name="pass or fail")
        study = branin_set(service.client).create_study(10, name="threshold", budget=20)
        for simulator in (simulate, lambda **_: None, simulate):
            step(study, simulator)
        study.ask(worker="still running")
        service.client.create_token("cluster", "simulator", study.id)
        expected = answers(service.client)
    with Service(folder, workers=0) as service:
        service.http.post("/v1/models", json={"sample_set_id": samples.id, "name": "queued"})
    with closing(sqlite3.connect(folder / "limen.db")) as connection:
        connection.execute("VACUUM")
    with (FOLDER / f"{__version__}.db.xz").open("xb") as file:
        file.write(lzma.compress((folder / "limen.db").read_bytes()))
    (FOLDER / f"{__version__}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        save(Path(scratch))

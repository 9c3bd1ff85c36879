"""Small problems and checks that tests and benchmarks share."""

import numpy as np

from limen_core.problem.designs import maximin_latin_hypercube
from limen_core.problem.samples import Samples
from testbed.functions import branin
from testbed.service import eventually

UNIT_SQUARE = {"a": (0, 1), "b": (0, 1)}


def design(count, dimension=2, seed=0):
    return maximin_latin_hypercube(count, dimension, np.random.default_rng(seed))


def sampled(function, count, dimension=2, seed=0):
    points = design(count, dimension, seed)
    return Samples.merge(points, function(points))


def simulate(a, b):
    return float(branin(np.array([[a, b]]))[0])


def branin_set(client, count=12):
    samples = client.create_sample_set("branin", UNIT_SQUARE, ["f"])
    if count:
        samples.upload(design(count), branin(design(count)))
    return samples


def step(study, simulator=simulate):
    (trial,) = study.ask().trials
    return trial.tell(simulator(**trial.x))


def refusal(response, status):
    """The detail of a problem document."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def slow_set(client, outputs=100):
    """Takes a second or more to train for each output."""
    names = [f"f{index}" for index in range(outputs)]
    samples = client.create_sample_set("slow", dict.fromkeys("abcdef", (0, 1)), names)
    points = np.random.default_rng(0).random((900, 6))
    samples.upload(points, np.sin(np.outer(points.sum(axis=1), np.linspace(2, 3, outputs))))
    return samples


def start_training(service, outputs):
    body = {"sample_set_id": slow_set(service.client, outputs).id}
    path = service.http.post("/v1/models", json=body).headers["location"]
    eventually(lambda: service.http.get(path).json()["status"] == "running")
    return path

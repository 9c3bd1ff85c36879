"""Studies that minimise or maximise under conditions, through the API."""

import pytest

from testbed.problems import UNIT_SQUARE, design, step

IN_A_SMALL_DISC = [{"output": "stress", "threshold": 0.01}]


def beam(a, b):
    return {"mass": a + b, "stress": (a - 0.8) ** 2 + (b - 0.8) ** 2}


def test_from_no_feasible_run_to_the_best_feasible_one(client):
    samples = client.create_sample_set("beam", UNIT_SQUARE, ["mass", "stress"])
    x = 0.6 * design(8)
    samples.upload(x, [beam(*point) for point in x])
    study = samples.create_study(
        goal="minimise", output="mass", conditions=IN_A_SMALL_DISC, initial_size=8, budget=20
    )
    assert [condition["output"] for condition in study.info["conditions"]] == ["stress"]

    first = study.estimate()
    assert (first["best"], first["feasible_count"]) == (None, 0)
    assert "No run is known to meet" in first["reason"]
    assert first["nearest"]["outputs"]["stress"] == min(beam(*point)["stress"] for point in x)

    for _ in range(12):
        step(study, beam)
    last = study.estimate()
    assert (last["nearest"], last["reason"]) == (None, None)
    assert last["best"]["outputs"]["stress"] <= 0.01
    assert last["best"]["y"] == pytest.approx(1.6 - 0.1 * 2**0.5, abs=1e-3)
    assert study.predict([[0.8, 0.8], [0.2, 0.2]])["inside"] == [True, False]

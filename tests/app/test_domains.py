"""Constraints, levels, candidates and fixed inputs, through the API."""

from pathlib import Path

import numpy as np
import pytest

from testbed.problems import UNIT_SQUARE, refusal

MIXTURE = Path(__file__).parents[1] / "fixtures" / "files" / "mixture.csv"


def asked(study):
    return np.array([list(trial.x.values()) for trial in study.trials()])


def test_a_sets_constraints_hold_for_its_studies_and_models(client):
    samples = client.create_sample_set("beam", UNIT_SQUARE, ["f"], allowed=["b / a <= 0.5"])
    study = samples.create_study(0.5, budget=14, initial_size=8)
    study.run(lambda a, b: a + b**2)
    a, b = asked(study).T
    assert (b / a <= 0.5).all()
    a, b = np.random.default_rng(0).random((2, 400_000))
    truth = np.mean((a + b**2)[b <= a / 2] <= 0.5)
    assert study.estimate()["probability"] == pytest.approx(truth, abs=0.01)
    for flags in (
        study.predict([[0.8, 0.1], [0.2, 0.8]])["extrapolation"],
        samples.train("kriging").predict([[0.8, 0.1], [0.2, 0.8]])["f"].extrapolation,
    ):
        assert flags == [False, True]
    assert b">Forbidden<" in study.download("plots/map.svg")
    assert "break the set's constraints: 1." in samples.upload([[0.1, 0.9]], [0.91])["notes"][0]


def test_a_mixture_that_nobody_declared_is_noticed_and_kept_to(http, client):
    samples = client.create_sample_set_from_file(MIXTURE, ["y"])
    assert "sand + clay + lime == 1" in samples.info["upload"]["notes"][-1]
    study = samples.create_study(8.2)
    study.ask(4)
    np.testing.assert_allclose(asked(study).sum(axis=1), 1, atol=1e-12)
    assert "keeps to that" in study.estimate()["notes"][0]
    assert b"The balance is in " in study.download("plots/map.svg")
    model = samples.train("kriging")
    assert model.predict([[0.333] * 3, [0.5] * 3])["y"].extrapolation == [False, True]
    assert http.get(f"{model.path}/sensitivity").json()["tied"] == [["sand", "clay", "lime"]]
    free = samples.create_study(8.2, keep_relations=False)
    free.ask(2)
    assert np.abs(asked(free).sum(axis=1) - 1).max() > 0.05


def test_a_sweep_along_a_declared_boxs_diagonal_is_only_named(client):
    samples = client.create_sample_set("sweep", UNIT_SQUARE, ["f"])
    samples.upload(np.linspace([0, 0], [1, 1], 8), np.arange(8))
    info = samples.create_study(3).info
    assert (info["noticed"], info["keep_relations"]) == (["a - b == 0"], False)


def test_levels_steps_and_fixed_inputs_are_all_that_is_asked_and_measured(http, client):
    inputs = {
        "size": {"values": [2, 3, 5, 80]},
        "t": {"lower": 0.1, "upper": 1, "step": 0.1},
        "alloy": {"categories": ["tin", "zinc", "lead"]},
    }
    samples = client.create_sample_set("stock", inputs, ["f"])
    study = samples.create_study(1.95, fixed={"alloy": "zinc"}, budget=18)
    study.run(lambda size, t, alloy: np.log(size) + t)
    x = [trial.x for trial in study.trials()]
    assert {point["alloy"] for point in x} == {"zinc"}
    assert {point["size"] for point in x} <= {2, 3, 5, 80}
    assert {point["t"] for point in x} <= {k / 10 for k in range(1, 11)}
    assert len({tuple(point.values()) for point in x}) == 18
    assert study.estimate()["probability"] == pytest.approx(21 / 40, abs=0.03)
    row = http.post(f"{samples.path}/samples", json={"x": [[4, 0.1, "tin"]], "y": [1]})
    assert "4 is not one of 2, 3, 5, 80" in refusal(row, 422)
    (trial,) = study.set_budget(19).ask().trials
    assert trial.tell(1, x=trial.x | {"t": 0.512}).x["t"] == 0.512


def test_a_study_runs_each_candidate_once_and_then_is_done(client):
    samples = client.create_sample_set("catalogue", UNIT_SQUARE, ["f"])
    listed = np.random.default_rng(0).random((12, 2))
    samples.upload(listed[:2], listed[:2].sum(axis=1))
    study = samples.create_study(1, candidates=listed, initial_size=6, budget=50)
    while trials := study.ask(4).trials:
        for trial in trials:
            trial.tell(sum(trial.x.values()))
    assert sorted(asked(study).tolist()) == sorted(listed[2:].tolist())
    assert study.ask().done
    assert "Every candidate" in study.refresh().info["stop_reason"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"allowed": ["a < 1", "c < 1"]}, "allowed[1], 'c < 1': there is no input 'c'"),
        ({"allowed": ["a * b == 0.2"]}, "must be linear"),
        ({"candidates": [[0.5, 2]]}, "candidates[0]), column 'b': 2 is outside"),
        ({"fixed": {"a": 0, "b": 0}}, "left free"),
        ({"fixed": {"a": "big"}}, "is not a number"),
    ],
)
def test_a_bad_scope_is_refused(http, client, fields, words):
    body = {"sample_set_id": client.create_sample_set("s", UNIT_SQUARE, ["f"]).id, "threshold": 1}
    assert words in refusal(http.post("/v1/studies", json=body | fields), 422)

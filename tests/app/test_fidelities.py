"""A cheap level beside the one that counts, through the API."""

import numpy as np
import pytest

import limen
from testbed.problems import UNIT_SQUARE, design

MESH = {"name": "mesh", "type": "fidelity", "categories": ["coarse", "fine"], "costs": [1, 20]}
A = {"name": "a", "lower": 0, "upper": 1}
X = np.random.default_rng(1).random((400, 2))


def solver(a, b, mesh="fine"):
    fine = np.sin(7 * a) + np.cos(5 * b) + a * b
    return fine if mesh == "fine" else 0.7 * fine + a - 2


def at(x, mesh):
    return [[*point, mesh] for point in x.tolist()]


def new_set(client, cheap=0, fine=0, simulate=solver):
    samples = client.create_sample_set("plate", UNIT_SQUARE | {"mesh": MESH}, ["f"])
    rng = np.random.default_rng(0)
    if x := at(rng.random((cheap, 2)), "coarse") + (at(design(fine), "fine") if fine else []):
        samples.upload(x, [simulate(*point) for point in x])
    return samples


def rmse(model, mesh="fine"):
    return np.sqrt(np.mean((model.predict(at(X, mesh))["f"].mean - solver(*X.T, mesh)) ** 2))


def test_a_model_learns_the_last_level_from_runs_that_are_not_nested(sqlite_service, tmp_path):
    client = sqlite_service.client
    alone, samples = new_set(client, fine=10).train(), new_set(client, cheap=50, fine=10)
    both = samples.train()
    assert rmse(both) < 0.1 * rmse(alone)
    assert rmse(both, "coarse") < 0.02
    assert both.info["outputs"]["f"]["level_counts"] == {"coarse": 50, "fine": 10}
    mixed = both.predict([{"a": 0.3, "b": 0.4}, [0.3, 0.4, "coarse"]])["f"]
    assert mixed.mean == pytest.approx([solver(0.3, 0.4), solver(0.3, 0.4, "coarse")], abs=0.05)
    assert both.read("residuals", {})["outputs"]["f"]["row"] == list(range(51, 61))
    for page in ("plots/response.png", "report.html"):
        assert both.download(page)
    both.save(tmp_path / "plate.limen")
    assert rmse(limen.load_model(tmp_path / "plate.limen")) == pytest.approx(rmse(both))


def test_a_level_that_misleads_does_no_harm(sqlite_service):
    def misleading(a, b, mesh):
        return solver(a, b) if mesh == "fine" else np.sin(13 * a * b + 9 * b)

    alone, both = (new_set(sqlite_service.client, n, 25, misleading).train() for n in (0, 50))
    assert rmse(both) < 1.1 * rmse(alone)


def test_a_study_chooses_levels_within_its_cost_and_answers_about_the_last(sqlite_service):
    study = new_set(sqlite_service.client).create_study(0.5, budget=200)
    while trials := study.ask(8).trials:
        for trial in trials:
            trial.tell(solver(**trial.x))
    levels, info = [trial.x["mesh"] for trial in study.trials()], study.refresh().info
    assert 180 < info["spent"] == levels.count("coarse") + 20 * levels.count("fine") <= 200
    assert (info["status"], info["budget_unit"]) == ("done", "cost")
    assert levels.count("coarse") > 2 * levels.count("fine")
    truth = np.mean(solver(*np.random.default_rng(0).random((2, 10**6))) <= 0.5)
    assert study.estimate()["probability"] == pytest.approx(truth, abs=0.01)
    assert np.mean(study.predict(at(X, "fine"))["inside"] == (solver(*X.T) <= 0.5)) > 0.98
    for page in ("plots/map.png", "report.html"):
        assert study.download(page)


def test_the_budget_counts_rows_and_the_level_that_was_really_run(client):
    study = new_set(client, cheap=5, fine=1).create_study(0.5, budget=100)
    assert study.info["spent"] == 25
    first, *others = study.ask(50).trials
    assert [trial.x["mesh"] for trial in (first, *others)] == ["fine"] * 3
    first.tell(1.0, x=first.x | {"mesh": "coarse"})
    assert study.refresh().info["spent"] == 66
    assert study.ask(50).trials
    assert 80 < study.refresh().info["spent"] <= 100
    assert "budget of 100 is spent" in study.ask().reason


def test_a_study_that_is_held_at_the_last_level_still_learns_from_the_others(sqlite_service):
    samples = new_set(sqlite_service.client, cheap=50, fine=6)
    samples.change(outputs=[{"name": "mass", "formula": "a + b"}])
    light = {"output": "f", "conditions": [{"output": "mass", "threshold": 1.9}]}
    study = samples.create_study(goal="minimise", fixed={"mesh": "fine"}, budget=210, **light)
    study.run(solver)
    assert [trial.x["mesh"] for trial in study.trials()] == ["fine"] * 2
    least = solver(*np.random.default_rng(0).random((2, 10**6))).min()
    assert study.estimate()["best"]["y"] == pytest.approx(least, abs=0.01)


def test_each_candidate_can_be_run_at_the_last_level(sqlite_service):
    candidates = [{"a": a, "b": b} for a, b in X[:7].tolist()]
    study = new_set(sqlite_service.client).create_study(0.5, candidates=candidates)
    study.run(solver)
    runs = [tuple(trial.x.values()) for trial in study.trials()]
    assert len(set(runs)) == len(runs)
    assert {run[:2] for run in runs if run[2] == "fine"} == set(map(tuple, X[:7].tolist()))


def test_a_robust_study_learns_from_the_cheap_level(sqlite_service):
    load = {"b": {"kind": "uniform", "lower": 0, "upper": 1}}
    samples = new_set(sqlite_service.client, cheap=50, fine=8)
    study = samples.create_study(0, robust={"statistic": "mean"}, distributions=load, budget=250)
    assert study.ask().trials
    a = np.linspace(0, 1, 10_000)
    truth = np.mean(np.sin(7 * a) + np.sin(5) / 5 + a / 2 <= 0)
    assert study.estimate()["probability"] == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([A, MESH | {"costs": [20, 1]}], "must rise"),
        ([A, MESH | {"costs": [1]}], "a cost for each"),
        ([A, MESH | {"costs": None}], "a cost for each"),
        ([A, MESH | {"type": "categorical"}], "must be fidelity"),
        ([A, MESH, MESH | {"name": "step"}], "only one input"),
        ([MESH], "another input"),
    ],
)
def test_a_faulty_fidelity_is_refused(sqlite_service, inputs, cause):
    body = {"inputs": inputs, "outputs": [{"name": "f"}]}
    reply = sqlite_service.http.post("/v1/sample-sets", json=body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("path", "fields", "cause"),
    [
        ("studies", {"threshold": 0, "budget": 30}, "give at least 65"),
        ("studies", {"threshold": 0, "fixed": {"mesh": "coarse"}}, "answers are about 'fine'"),
        ("studies", {"threshold": 0, "allowed": ["mesh == 'fine'"]}, "depend on the fidelity"),
        ("models", {}, "at the last level"),
    ],
)
def test_what_could_give_no_answer_is_refused(sqlite_service, path, fields, cause):
    body = {"sample_set_id": new_set(sqlite_service.client, cheap=5).id, **fields}
    reply = sqlite_service.http.post(f"/v1/{path}", json=body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)


def test_a_cheap_level_that_is_an_exact_likeness_lets_a_study_stop_soon(sqlite_service):
    study = new_set(sqlite_service.client, cheap=60, fine=6).create_study(0.5, precision=0.03)
    for _ in range(12):
        for trial in study.ask().trials:
            trial.tell(solver(**trial.x))
    assert "precision of 0.03" in study.refresh().info["stop_reason"]

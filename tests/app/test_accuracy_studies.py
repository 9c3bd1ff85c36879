"""Studies whose goal is an accurate model everywhere, through the API."""

import numpy as np
import pytest

from testbed.problems import UNIT_SQUARE, design

X = np.random.default_rng(1).random((500, 2))


def solver(a, b):
    return {"lift": np.sin(4 * a) + a * np.cos(3 * b), "drag": np.exp(a * b)}


def test_it_stops_at_the_wanted_error_with_the_model_that_training_gives(sqlite_service):
    samples = sqlite_service.client.create_sample_set("wing", UNIT_SQUARE, ["lift", "drag"])
    study = samples.create_study(goal="accuracy", precision=0.05)
    while trials := study.ask(5).trials:
        for trial in trials:
            trial.tell(solver(**trial.x))
    assert "precision of 0.05" in study.refresh().info["stop_reason"]
    assert study.info["spent"] <= 35

    errors, found, model = study.estimate()["accuracy"], study.predict(X), samples.train()
    for name, truth in solver(*X.T).items():
        mean, sd = (predicted := model.predict(X)[name]).mean, predicted.sd
        assert found["outputs"][name]["mean"] == pytest.approx(mean)
        assert errors[name]["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(sd))), rel=0.2)
        assert np.sqrt(np.mean((mean - truth) ** 2)) < 0.05 * truth.std()
    for page in ("plots/map.png", "plots/history.png", "report.html"):
        assert study.download(page)
    assert study.change(precision=1e-4, output="lift").info["status"] == "active"


def test_its_runs_go_where_the_model_knows_least(sqlite_service):
    samples = sqlite_service.client.create_sample_set("wing", UNIT_SQUARE, ["lift", "drag"])
    x = design(15) * [0.5, 1]
    samples.upload(x, [solver(*point) for point in x])
    study = samples.create_study(goal="accuracy", output="lift")
    half = samples.create_study(goal="accuracy", inputs=[{"name": "a", "upper": 0.5}])
    whole, covered = (each.estimate()["accuracy"]["lift"]["rmse"] for each in (study, half))
    assert whole > 5 * covered
    trials = study.ask(3).trials
    assert all(trial.x["a"] > 0.6 for trial in trials)
    assert np.ptp([trial.x["b"] for trial in trials]) > 0.3


@pytest.mark.parametrize("fields", [{"threshold": 1}, {"criterion": "ei"}, {"output": "thrust"}])
def test_it_takes_no_other_question(sqlite_service, fields):
    samples = sqlite_service.client.create_sample_set("wing", UNIT_SQUARE, ["lift"])
    body = {"sample_set_id": samples.id, "goal": "accuracy", **fields}
    reply = sqlite_service.http.post("/v1/studies", json=body)
    assert (reply.status_code, next(iter(fields)) in reply.json()["detail"]) == (422, True)

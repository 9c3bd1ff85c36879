"""A tell may say which point the solver was really given."""

import pytest

from testbed.problems import branin_set, refusal, simulate

AWKWARD = [
    {"name": "a", "distribution": {"kind": "uniform", "lower": 0.12345, "upper": 0.98765}},
    {"name": "b", "lower": 1e-5, "upper": 1, "scale": "log"},
]


def awkward_study(http):
    columns = {"name": "awkward", "inputs": AWKWARD, "outputs": [{"name": "f"}]}
    samples = http.post("/v1/sample-sets", json=columns).json()
    body = {"sample_set_id": samples["id"], "threshold": 10, "initial_size": 5}
    return http.post("/v1/studies", json=body).json()["id"]


def test_the_told_point_becomes_the_row_once(http, client):
    samples = branin_set(client)
    (trial,) = samples.create_study(10).ask().trials
    x, path = {name: round(value, 2) for name, value in trial.x.items()}, f"{trial.path}/tell"
    for repeat in ({"x": x}, {"x": list(x.values())}, {"x": x, "attempt": 1}, {}):
        told = http.post(path, json={"y": 7.2, **repeat}).json()
        assert (told["x"], told["row"]) == (x, 13)
    assert "another point" in refusal(http.post(path, json={"y": 7.2, "x": [0.123, 0.1]}), 409)
    assert [row["x"] for row in samples.samples()[12:]] == [x]


def test_a_failure_moves_the_trial_but_not_what_another_attempt_was_given(http, client):
    samples = branin_set(client)
    study = samples.create_study(10)
    first = study.ask().trials[0].release()
    asked, path = dict(first.x), f"{first.path}/tell"
    study.ask()
    failed = http.post(path, json={"failed": True, "x": [0.5, 0.25], "attempt": 2}).json()
    assert (failed["status"], failed["x"]) == ("failed", {"a": 0.5, "b": 0.25})
    assert http.post(path, json={"y": 1, "attempt": 1}).json()["x"] == asked
    assert samples.samples()[-1]["x"] == asked


def test_values_rounded_past_a_bound_are_stored_and_the_study_goes_on(http, client):
    study = client.study(awkward_study(http))
    assert [item["lower"] for item in study.info["inputs"]] == [0.12345, 1e-5]
    for x in ([0.1, 0.5], [0.99, 1e-5], [1.0, 1.0001], [0.1234, 0.01]):
        (trial,) = study.ask().trials
        told = http.post(f"{trial.path}/tell", json={"x": x, "y": simulate(*x)}).json()
        assert (told["status"], list(told["x"].values())) == ("completed", x)
    for _ in range(3):
        (trial,) = study.ask().trials
        trial.tell(simulate(**trial.x))
    assert 0 <= study.estimate()["probability"] <= 1


@pytest.mark.parametrize(
    ("x", "words"),
    [
        ([1.1, 0.5], "x, column 'a': 1.1 is outside its bounds"),
        ([0.5, 0], "x, column 'b': 0 is outside its bounds"),
        ({"a": 0.5}, "no value for 'b'"),
        ([0.5, True], "true is not a number"),
    ],
)
def test_a_wrong_point_is_refused(http, client, x, words):
    (trial,) = client.study(awkward_study(http)).ask().trials
    assert words in refusal(http.post(f"{trial.path}/tell", json={"x": x, "y": 1}), 422)
    assert trial.refresh().info["status"] == "running"

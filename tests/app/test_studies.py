from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, branin_set, design, refusal, simulate, step

GRID = np.random.default_rng(0).random((4000, 2))


def points_of(trials):
    return np.array([list(trial.x.values()) for trial in trials])


@pytest.mark.parametrize("side", ["below", "above"])
def test_a_study_finds_the_set_and_ends_on_its_budget(client, side):
    samples = branin_set(client, 0)
    study = samples.create_study(10, side=side, initial_size=10, budget=30)
    trials = [step(study) for _ in range(30)]
    assert sorted(np.floor(10 * points_of(trials[:10])[:, 0])) == list(range(10))
    answer = study.ask()
    assert (answer.trials, answer.done, answer.reason) == ([], True, "The budget of 30 is spent.")
    assert samples.refresh().info["sample_count"] == 30

    truth, seen = (branin(GRID) <= 10) == (side == "below"), study.predict(GRID)
    assert np.mean(seen["inside"] != truth) < 0.005
    assert np.median(np.abs(seen["mean"] - branin(GRID))) < 1
    estimate = study.estimate()
    assert estimate["lower"] < {"below": 0.1588, "above": 0.8412}[side] < estimate["upper"]


def test_the_budget_counts_existing_rows_and_done_waits_for_running_trials(client):
    study = branin_set(client, 12).create_study(10, budget=15)
    first = study.ask(5)
    assert (len(first.trials), first.done) == (3, False)
    assert "budget" in first.reason
    waiting = study.ask()
    assert (waiting.trials, waiting.done, waiting.retry_after > 0) == ([], False, True)
    first.trials[0].fail("diverged")
    for trial in first.trials[1:]:
        trial.tell(simulate(**trial.x))
    assert study.ask().done
    assert len(study.set_budget(16).ask(5).trials) == 1


@pytest.mark.parametrize("rows", [0, 12])
def test_simultaneous_asks_get_distinct_points_within_the_budget(client, rows):
    study = branin_set(client, rows).create_study(10, budget=rows + 24)
    with ThreadPoolExecutor(30) as pool:
        answers = list(pool.map(lambda _: study.ask(), range(30)))
    trials = [trial for answer in answers for trial in answer.trials]
    assert len(trials) == 24
    assert pdist(points_of(trials)).min() > 0.01


def test_the_same_key_returns_the_same_trials_as_they_now_are(client):
    study = branin_set(client).create_study(10)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: study.ask(2, key="job-1"), range(4)))
    assert len({tuple(trial.id for trial in answer.trials) for answer in answers}) == 1
    answers[0].trials[0].tell(1.0)
    assert [t.info["status"] for t in study.ask(2, key="job-1").trials] == ["completed", "running"]
    assert study.refresh().info["trial_count"] == 2


def test_a_repeated_tell_stores_one_row_and_a_different_one_is_refused(http, client):
    samples = branin_set(client)
    (trial,) = samples.create_study(10).ask().trials
    with ThreadPoolExecutor(4) as pool:
        told = pool.map(lambda _: http.post(f"{trial.path}/tell", json={"y": {"f": 7.2}}), range(4))
    assert [reply.json()["row"] for reply in told] == [13] * 4
    for other in ({"y": [7.3]}, {"failed": True}):
        assert "7.2" in refusal(http.post(f"{trial.path}/tell", json=other), 409)
    assert [(row["x"], row["y"]) for row in samples.samples()[12:]] == [(trial.x, {"f": 7.2})]


@pytest.mark.parametrize("y", ['{"f": null}', '{"f": NaN}', "[-Infinity]", "[1e308]", "null"])
def test_a_result_that_is_no_number_is_a_failed_run(http, client, y):
    samples = branin_set(client)
    (trial,) = samples.create_study(10).ask().trials
    for _ in range(2):
        told = http.post(f"{trial.path}/tell", content=f'{{"y": {y}}}').json()
        assert (told["status"], told["row"]) == ("failed", None)
        assert "The simulator gave" in told["reason"]
    assert samples.refresh().info["sample_count"] == 12


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, '"y"'),
        ({"y": {"f": True}}, "column 'f': true is not a number"),
        ({"y": {"g": 1}}, "no column 'g'"),
        ({"y": {}}, "no value for 'f'"),
        ({"y": [1], "attempt": 2}, "only 1"),
    ],
)
def test_a_malformed_tell_leaves_the_trial_running(http, client, body, words):
    (trial,) = branin_set(client, 0).create_study(10).ask().trials
    assert words in refusal(http.post(f"{trial.path}/tell", json=body), 422)
    assert trial.refresh().info["status"] == "running"


def test_the_estimate_reflects_uploads_and_exclusions(http, client):
    samples = branin_set(client, 2)
    study = samples.create_study(10)
    assert "3 or more" in refusal(http.get(f"{study.path}/estimate"), 422)
    samples.upload(design(20), branin(design(20)))
    clean = study.estimate()
    samples.upload([[0.5, 0.5]], [-1e4])
    pending = http.get(f"{study.path}/estimate?wait=0")
    assert pending.status_code == 202
    assert http.get(pending.headers["location"]).json()["sample_count"] == 23
    samples.exclude(23)
    assert study.estimate() == clean | {"last_row": 23}


def test_looking_at_the_estimate_does_not_change_the_next_point(client):
    plain, watched = (branin_set(client).create_study(10, seed=3) for _ in range(2))
    for _ in range(5):
        watched.estimate()
        assert step(plain).x == step(watched).x


def test_a_study_of_one_of_several_outputs(http, client):
    samples = client.create_sample_set("two", UNIT_SQUARE, ["f", "g"])
    body = {"sample_set_id": samples.id, "threshold": 0}
    assert "'f', 'g'" in refusal(http.post("/v1/studies", json=body), 422)
    assert "no output 'h'" in refusal(http.post("/v1/studies", json=body | {"output": "h"}), 422)
    (trial,) = samples.create_study(0, output="g").ask().trials
    assert trial.tell({"f": float("nan"), "g": 2}).info["y"] == {"f": None, "g": 2}


@pytest.mark.parametrize("threshold", [-1, 0, 5])
def test_equal_outputs_keep_exploring_and_claim_no_certainty(client, threshold):
    study = branin_set(client, 0).create_study(threshold, initial_size=5)
    trials = [step(study, lambda a, b: 0) for _ in range(12)]
    assert pdist(points_of(trials)).min() > 0.15
    estimate = study.estimate()
    assert estimate["upper"] - estimate["lower"] > 0.02

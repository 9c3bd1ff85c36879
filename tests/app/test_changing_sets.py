"""Studies whose sample set changes under them: by uploads, exclusions and other studies."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from limen_app import limits
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, branin_set, design, step
from testbed.service import eventually


def spacing(answers):
    return pdist([list(trial.x.values()) for answer in answers for trial in answer.trials]).min()


def test_studies_of_one_set_avoid_each_others_points_whatever_became_of_them(http, client):
    samples = branin_set(client, 0)
    first, second = (samples.create_study(10) for _ in range(2))
    answers = [first.ask(6)]
    rounded, failed, *_ = answers[0].trials
    http.post(f"{rounded.path}/tell", json={"y": 1, "x": [round(v, 3) for v in rounded.x.values()]})
    failed.fail("diverged")
    answers += [second.ask(10), first.ask(4)]
    assert spacing(answers) > 0.05


@pytest.mark.parametrize(("rows", "count"), [(0, 10), (12, 1)])
def test_studies_that_ask_at_the_same_moment_get_different_points(client, rows, count):
    samples = branin_set(client, rows)
    studies = [samples.create_study(10) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda study: study.ask(count), studies))
    assert [len(answer.trials) for answer in answers] == [count] * 4
    assert spacing(answers) > 0.01


def plane(a, b):
    return a + b


def stopped_study(client):
    samples = client.create_sample_set("plane", UNIT_SQUARE, ["f"])
    samples.upload(design(15), design(15).sum(axis=1))
    study = samples.create_study(0.8, precision=0.1, budget=60)
    assert "precision" in study.run(plane).reason
    return samples, study


def test_a_stop_is_judged_again_when_rows_are_excluded(client):
    samples, study = stopped_study(client)
    for row in range(3, samples.refresh().info["sample_count"] + 1):
        samples.exclude(row)
    info = study.refresh().info
    assert (info["status"], info["stop_reason"]) == ("active", None)
    tally = study.run(plane)
    assert (tally.completed >= 3, "precision" in tally.reason) == (True, True)


def test_added_and_restored_rows_keep_a_stop_only_if_they_bear_it_out(http, client):
    samples, study = stopped_study(client)
    samples.upload([[0.9, 0.9]], [1.8])
    eventually(lambda: study.refresh().info["status"] == "done")  # though nobody asks

    contrary, known = design(8, seed=1), samples.refresh().info["sample_count"]
    samples.upload(contrary, 1.6 - contrary.sum(axis=1))
    assert study.ask().trials[0].release()
    for row in range(known + 1, known + 9):
        samples.exclude(row)
    assert "precision" in study.run(plane).reason
    for row in range(known + 1, known + 9):
        assert http.patch(f"{samples.path}/samples/{row}", json={"excluded": False}).is_success
    assert study.ask().trials


def test_a_raised_budget_makes_a_stopped_study_earn_its_stop_again(client):
    _, study = stopped_study(client)
    assert study.set_budget(60).info["status"] == "done"
    tally = study.set_budget(70).run(plane)
    assert (tally.completed, "precision" in tally.reason) == (2, True)


@pytest.mark.parametrize("looked", [True, False])
def test_a_study_keeps_its_answer_when_its_set_outgrows_a_model(sqlite_service, looked):
    service, http, client = sqlite_service, sqlite_service.http, sqlite_service.client
    samples = branin_set(client)
    study = samples.create_study(10)
    step(study)
    before = study.estimate() if looked else None
    more = np.random.default_rng(0).random((limits.SAMPLES_PER_MODEL - 3, 2))
    samples.upload(more, branin(more))

    after = study.estimate()
    assert after["last_row"] == after["sample_count"] == 13
    assert "rows 1 to 13" in after["stale_reason"]
    assert "250,000" in after["stale_reason"]
    assert before in (None, after | {"stale_reason": None})
    assert study.history()[-1]["last_row"] == 13
    for _ in range(2):  # with no wait, a poll that needed a job would get 202
        assert http.get(f"{study.path}/estimate?wait=0").json() == after
        assert http.get(f"{study.path}/history?wait=0").status_code == 200
        predicted = http.post(f"{study.path}/predictions?wait=0", json={"x": [[0.5, 0.5]]})
        assert predicted.json()["stale_reason"] == after["stale_reason"]
    answer = study.ask()
    assert (answer.trials, answer.paused, "250,000" in answer.reason) == ([], True, True)
    assert "Traceback" not in service.log

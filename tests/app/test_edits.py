"""A study's question can change, with its runs kept and the change marked."""

import numpy as np
import pytest

from testbed.problems import refusal


def plane(client, **options):
    samples = client.create_sample_set("plane", {"a": (0, 1), "b": (0, 1)}, ["f", "g"])
    x = np.random.default_rng(0).random((10, 2))
    samples.upload(x, np.column_stack([x.sum(axis=1), x[:, 0]]))
    return samples.create_study(0.5, output="f", **options)


def simulate(a, b):
    return {"f": a + b, "g": a}


def test_each_change_gives_the_new_questions_answer(client):
    study, uniform = plane(client), {"kind": "uniform", "lower": 0, "upper": 0.5}
    both = [{"output": "f", "threshold": 1}, {"output": "g", "threshold": 0.25}]
    assert study.estimate()["probability"] == pytest.approx(1 / 8, abs=0.01)
    for change, truth in [
        ({"threshold": [0.5, 1]}, 3 / 8),
        ({"threshold": 1, "side": "above"}, 1 / 2),
        ({"inputs": [{"name": "a", "upper": 0.5}]}, 1 / 4),
        ({"conditions": both}, 7 / 16),
        ({"distributions": {"b": uniform}}, 1 / 2),
        ({"distributions": {}, "fixed": {"b": 0.9}}, 1 / 5),
        ({"fixed": {}, "allowed": ["b <= a"]}, 1 / 4),
    ]:
        found = study.change(**change).estimate()
        assert found["probability"] == pytest.approx(truth, abs=0.015), change
    assert study.predict([[0.1, 0.05], [0.1, 0.5], [0.6, 0]])["extrapolation"] == [
        False,
        True,
        True,
    ]


def test_the_history_keeps_each_steps_own_question_and_marks_the_change(http, client):
    study = plane(client, budget=13)
    study.ask().trials[0].fail("diverged")
    study.run(simulate)
    study.change(threshold=1, failure_side="outside", precision=0.001, budget=14).run(simulate)
    steps = study.history()
    assert [step["last_row"] for step in steps] == [10, 11, 12, 13]
    assert [step["probability"] > 0.3 for step in steps] == [False, False, True, True]
    assert [sorted(step["changed"]) for step in steps[1:3]] == [
        [],
        ["conditions", "failure_side", "precision"],
    ]
    (change,) = http.get(f"{study.path}/history").json()["changes"]
    assert (change["last_row"], change["before"]["conditions"][0]["threshold"]) == (12, 0.5)
    assert len(study.trials("failed")) == 1


def test_points_follow_the_new_box_even_those_that_are_offered_again(client):
    study = plane(client)
    handed_back = study.ask().trials[0].release()
    study.change(inputs=[{"name": "a", "lower": 2, "upper": 3}], threshold=3)
    trials = study.ask(3).trials
    assert trials[0].id == handed_back.id
    for trial in trials:
        assert 2 <= trial.x["a"] <= 3
        assert trial.tell(simulate(**trial.x), x=trial.x).info["status"] == "completed"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"threshold": None}, "either a threshold or conditions"),
        ({"output": "h"}, "no output 'h'"),
        ({"inputs": [{"name": "a", "upper": -1}]}, "must be below its upper bound"),
        ({"distributions": {"a": {"kind": "normal", "mean": 5, "sd": 1}}}, "mostly lie outside"),
        ({"fixed": {"a": 7}}, "fixed, column 'a': 7 is outside its bounds"),
        ({"candidates": [[0, 0]], "allowed": ["a > b"]}, "leave none"),
        ({"robust": {"statistic": "mean"}}, "nothing is uncertain"),
    ],
)
def test_a_bad_change_to_a_study_is_refused_whole(http, client, change, words):
    study = plane(client)
    before = dict(study.info)
    assert words in refusal(http.patch(study.path, json=change | {"budget": 99}), 422)
    assert study.refresh().info == before

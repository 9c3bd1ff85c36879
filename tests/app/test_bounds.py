"""Bounds that nobody declared follow the rows and the laws. Declared ones can be changed."""

import numpy as np
import pytest
from scipy import stats

from limen import answers
from testbed.problems import branin_set, design, refusal

NORMAL = {"kind": "normal", "mean": 0, "sd": 1}


def table(x, y):
    lines = [",".join(map(repr, row)) for row in np.column_stack([x, y]).tolist()]
    return "\n".join(["a,b,f", *lines])


def from_file(http, client, x, y, **options):
    reply = http.post(
        "/v1/sample-sets/from-file", params={"outputs": "f", **options}, content=table(x, y)
    )
    return client.sample_set(reply.json()["id"])


def box(resource):
    return [[item["lower"], item["upper"]] for item in resource.refresh().info["inputs"]]


def margin(a, b):
    return 3.83 - (a + b) / np.sqrt(2) + 0.05 * (a - b) ** 2


def test_a_files_bounds_follow_its_rows_and_models_and_studies_keep_theirs(http, client):
    x = np.random.default_rng(0).uniform(1, 9, (12, 2))
    x[0, 0] = 828
    samples = from_file(http, client, x, x[:, 1] ** 2, declare='{"name": "b", "lower": 0}')
    samples.exclude(1)
    tight = [[x[1:, 0].min(), x[1:, 0].max()], [0, x[1:, 1].max()]]
    assert box(samples) == tight
    model, study = samples.train("kriging"), samples.create_study(20)
    before, answer = model.predict([[5, 5], [20, 5]])["f"], study.estimate()["probability"]
    assert before.extrapolation == [False, True]

    assert samples.upload([[30, 12]], [144])["added"] == 1
    assert box(samples) == [[tight[0][0], 30], [0, 12]]
    assert model.predict([[5, 5], [20, 5]])["f"] == before
    assert box(model) == box(study) == tight
    assert "its set has [0, 12]" in study.info["notes"][1]
    assert study.estimate()["probability"] == pytest.approx(answer, abs=0.01)
    below = http.post(f"{samples.path}/samples", json={"x": [[5, -1]], "y": [1]})
    assert "-1 is outside its bounds" in refusal(below, 422)

    samples.exclude(13)
    assert box(samples) == tight
    http.patch(f"{samples.path}/samples/1", json={"excluded": False})
    assert box(samples)[0][1] == 828


def test_a_files_range_does_not_limit_a_studys_distributions(http, client):
    x = np.random.default_rng(0).standard_normal((32, 2))
    laws = {"a": NORMAL, "b": NORMAL}
    study = from_file(http, client, x, margin(*x.T)).create_study(0, distributions=laws, budget=40)
    declared = client.create_sample_set("d", {n: {"distribution": NORMAL} for n in "ab"}, ["f"])
    assert box(study) == box(declared)
    study.run(margin)
    found, truth = study.estimate(), stats.norm.expect(lambda v: stats.norm.sf(3.83 + 0.1 * v**2))
    assert found["probability"] == pytest.approx(truth, rel=0.1)
    assert not found["notes"]


def test_probability_that_declared_bounds_cut_off_is_in_the_interval_and_is_named(client):
    samples = client.create_sample_set("cut", {"a": (-3, 3), "b": (-6, 6)}, ["f"])
    x = [-3, -6] + design(16) * [6, 12]
    samples.upload(x, x[:, 1])
    study = samples.create_study(-3.5, distributions={"a": NORMAL, "b": NORMAL})
    found, inside, cut_off = study.estimate(), stats.norm.sf(3.5), 2 * stats.norm.sf(3)
    assert (found["probability"], found["cut_off"]) == pytest.approx((inside, cut_off), rel=0.05)
    assert 0.95 * (inside + cut_off) < found["upper"] < 3 * cut_off  # a probe is still due too
    assert "0.0027 past the study's bounds" in " ".join(answers.caveats(study.info, found))


def test_a_row_may_pass_a_laws_reach_but_not_its_support(http, client):
    laws = {"a": NORMAL, "b": {"kind": "exponential", "mean": 2}}
    samples = client.create_sample_set("s", {n: {"distribution": v} for n, v in laws.items()}, "f")
    samples.upload([[9, 0]], [1])
    assert box(samples)[0] == [pytest.approx(-6.5), 9]
    negative = http.post(f"{samples.path}/samples", json={"x": [[0, -1]], "y": [1]})
    assert "outside its bounds" in refusal(negative, 422)


def test_a_sets_bounds_name_and_outputs_can_be_changed(http, client):
    samples = branin_set(client)
    study, (own, other) = samples.create_study(10), box(samples)
    (trial,) = study.ask().trials
    change = {
        "name": f"renamed {samples.id}",
        "inputs": [{"name": "a", "lower": 20, "upper": 30}],
        "outputs": [{"name": "g"}, {"name": "sum", "formula": "a + b"}],
    }
    (old, *_) = samples.samples()
    samples.change(outputs=change["outputs"])
    assert samples.upload([old["x"]], [old["y"]])["repeated_rows"] == 1
    assert samples.change(**change).info["name"] == change["name"]
    assert (box(samples), box(study)) == ([[20, 30], other], [own, other])
    assert trial.tell({"f": 1, "g": 2}, x=trial.x).info["status"] == "completed"
    samples.upload([[25, other[0]]], [[3, 4]])
    first, *_, last = samples.samples()
    assert (first["y"]["g"], first["y"]["sum"]) == (None, sum(first["x"].values()))
    assert last["y"] == {"f": 3, "g": 4, "sum": 25 + other[0]}
    assert samples.upload([{"a": 20, "b": 0}], [{"f": 1, "sum": 0}])["notes"][0].startswith(
        "The formula"
    )
    http.patch(samples.path, json={"inputs": [{"name": "a", "upper": None}]})
    assert box(samples)[0] == [20, 25]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"inputs": [{"name": "c", "lower": 0}]}, "no input 'c'"),
        ({"inputs": [{"name": "a", "lower": 99}]}, "must be below its upper bound"),
        ({"outputs": [{"name": "a"}]}, "used for 2 columns"),
        ({"outputs": [{"name": "m", "formula": "a * c"}]}, "The formula of 'm': there is no input"),
        ({"allowed": ["a > 99"]}, "allowed: only 0 of"),
    ],
)
def test_a_bad_change_to_a_set_is_refused_whole(http, client, change, words):
    samples = branin_set(client)
    before = dict(samples.refresh().info)
    assert words in refusal(http.patch(samples.path, json=change | {"name": "new"}), 422)
    assert samples.refresh().info == before

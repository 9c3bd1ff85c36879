"""An input that is one of a table of records, through the API and the runner."""

import json
import subprocess
import sys

import numpy as np
import pytest

from limen.errors import RefusedError
from testbed.service import LIMEN

_rng, _TIME = np.random.default_rng(0), np.linspace(0, 1, 300)
WINDS = 10 + sum(_rng.normal(0, 3 / k**2, (200, 1)) * np.sin(3 * k * _TIME) for k in range(1, 20))


def stress(t, wind):
    return np.max(np.square(wind), axis=-1) / t


@pytest.fixture
def client(sqlite_service):
    return sqlite_service.client


def masts(client, records=WINDS):
    return client.create_sample_set("masts", {"t": (1, 2), "wind": {"records": records}}, "stress")


def test_the_thinnest_mast_that_all_but_a_few_winds_leave_standing(client):
    question = {"side": "above", "robust": {"probability_at_most": 0.05}, "seed": 0}
    study = masts(client).create_study(150, initial_size=24, budget=37, **question)
    assert (study.info["design_names"], study.info["uncertain_names"]) == (["t"], ["wind"])
    for count in 24, 6, 6:
        for trial in study.ask(count).trials:
            trial.tell([stress(trial.x["t"], **trial.records())])
    study.run(lambda t, wind: [stress(t, wind)])
    trial = study.trials()[0]
    assert trial.records()["wind"] == WINDS[int(trial.x["wind"].removeprefix("row-")) - 1].tolist()

    thinnest = np.sort(stress(1, WINDS))[-11] / 150  # which 10 of the 200 fail
    estimate = study.estimate()
    assert estimate["probability"] == pytest.approx(2 - thinnest, abs=0.02)
    assert estimate["lower"] <= 2 - thinnest <= estimate["upper"]
    bounds = study.predict([thinnest - 0.1])["event_probability"]
    assert bounds["lower"][0] <= np.mean(stress(thinnest - 0.1, WINDS) > 150) <= bounds["upper"][0]


def test_a_command_is_given_the_record_as_a_file(sqlite_service, tmp_path):
    def limen(*words):
        options = {"cwd": tmp_path, "env": sqlite_service.environment, "text": True}
        return subprocess.check_output([LIMEN, *words], **options)

    (tmp_path / "winds.csv").write_text("calm,1,2,1\nbreeze,4,6,5\nstorm,9,30,12\n")
    limen("declare", "poles", "--input=t=1:2", "--input=wind=@winds.csv", "--output=peak")
    limen("study", "create", "poles", "--below=5", "--mean", "--budget=4")
    asked, peaks = json.loads(limen("ask", "poles")), {"calm": 2, "breeze": 6, "storm": 30}
    assert max(asked["records"]["wind"]) == peaks[asked["x"]["wind"]]
    solver = "import sys; print(max(map(float, open(sys.argv[1]))))"
    limen("run", "poles", "--max-trials=2", "--", sys.executable, "-c", solver, "{wind}", "{t}")
    trials = sqlite_service.client.study("poles").trials("completed")
    assert [trial.info["y"]["peak"] for trial in trials] == [peaks[t.x["wind"]] for t in trials]
    assert len(trials) == 2


def test_a_model_predicts_records_that_were_never_run(client):
    samples, t = masts(client), np.linspace(1, 2, 40)
    samples.upload([[t[k], f"row-{k + 1}"] for k in range(40)], stress(t, WINDS[:40]))
    found = samples.train(method="kriging").predict([[1.5, f"row-{k}"] for k in range(101, 201)])
    exact = stress(1.5, WINDS[100:])
    assert np.std(found["stress"].mean - exact) < 0.25 * exact.std()


def test_scenarios_stay_while_a_set_uses_them(service):
    samples = masts(client := service.client, WINDS[:5])
    path = f"/v1/scenarios/{samples.info['inputs'][1]['scenarios']}"
    with pytest.raises(RefusedError, match="'masts' uses these"):
        client.transport.call("DELETE", path)
    with pytest.raises(RefusedError, match="5 scenarios cannot show so rare"):
        samples.create_study(1, robust={"probability_at_most": 0.01})
    samples.delete()
    client.transport.call("DELETE", path)
    with pytest.raises(RefusedError, match="There is no table"):
        client.transport.call("GET", path)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("calm;1,5;2\n\nstorm;9;30,25\n", "['calm', 'storm']"),
        ("# m/s\n1.5 2\n9 30\n", "['line-2', 'line-3']"),
        ("name,t1,t2\ncalm,1,2\nstorm,9,30\n", "Give no header"),
        (",0,1\n0,1,2\n1,9,30\n", "Give no header"),
        ("calm,1,2\ncalm,9,30\n", "Line 2: the name 'calm' is used again"),
        ("calm,1,2\nstorm,9,gale\n", "Line 2, value 2"),
        ("calm,1,2\nstorm,9,\n", "'storm'"),
    ],
)
def test_a_file_has_a_record_on_each_line(sqlite_service, text, outcome):
    headers = {"Content-Type": "text/csv"}
    reply = sqlite_service.http.post("/v1/scenarios", content=text, headers=headers).json()
    assert outcome in str(reply.get("names") or reply["detail"])


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([[1, 2], [3]], "'row-2' has 1 values, but the first has 2"),
        ([[1, 2], [3, True]], "'row-2', column '2': true is not a number"),
        ([[1, 2], [3, np.inf]], "'row-2'"),
        ([[1, 2], [1, 2]], "all the same"),
        ([[], []], "all the same"),
        ([[1, 2]], "at least 2"),
    ],
)
def test_bad_records_are_refused(client, records, cause):
    with pytest.raises(RefusedError, match=cause):
        masts(client, records)

"""Studies with no service."""

import os
import subprocess
import sys

import numpy as np
import pytest

import limen
from limen_app.studies.snapshot import Snapshot

INPUTS = {"a": (0, 1), "b": (0, 1)}
LOAD = {"distribution": {"kind": "normal", "mean": 0.5, "sd": 0.1}}
QUESTIONS = {
    "threshold": (INPUTS, {"output": "f", "threshold": 0.6, "seed": 3}),
    "optimum": (
        INPUTS,
        {"goal": "minimise", "output": "f", "conditions": [{"output": "g", "threshold": -0.5}]},
    ),
    "robust": (
        {"a": (0, 1), "b": LOAD},
        {"output": "f", "threshold": 0.6, "robust": {"probability_at_least": 0.9}},
    ),
    "allowed": (INPUTS, {"output": "f", "threshold": 0.6, "allowed": ["a + b <= 1.2"]}),
}


def simulate(a, b):
    return {"f": a**2 + np.sin(b), "g": -a - b}


def disc(**fields):
    return limen.create_study(INPUTS, threshold=1, **{"initial_size": 6, "budget": 12} | fields)


def radius(a, b):
    return a**2 + b**2


def step(study, function=radius):
    (trial,) = study.ask().trials
    return trial.tell(function(**trial.x)).x


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_study_gives_the_points_and_the_answer_that_the_service_gives(sqlite_service, question):
    inputs, fields = QUESTIONS[question]
    fields = fields | {"initial_size": 6, "budget": 8}
    served = sqlite_service.client.create_sample_set("same", inputs, ["f", "g"]).create_study(
        **fields
    )
    local = limen.create_study(inputs, ["f", "g"], **fields)
    assert local.run(simulate).completed == 8
    assert [trial.x for trial in local.trials()] == [step(served, simulate) for _ in range(8)]
    assert local.estimate() == served.estimate()


def test_a_mistake_gets_the_words_of_the_service():
    with pytest.raises(limen.RefusedError, match="treshold: there is no such field"):
        limen.create_study([{"name": "a", "lower": 0, "upper": 1}], treshold=1)
    with pytest.raises(limen.RefusedError, match=r"Row 1 .* column 'a': 2 is outside"):
        disc(x=[[2, 0]], y=[4])


def test_a_saved_study_goes_on_as_the_original_does_and_copies_stay_apart(tmp_path):
    original = disc()
    for _ in range(7):
        step(original)
    (asked,) = original.ask().trials
    original.save(file := tmp_path / "disc.limen")
    original.save(file)
    with pytest.raises(limen.LimenError, match="load_study"):
        limen.Local(file)
    copy, other = limen.load_study(file), limen.load_study(file)
    for study, value in ((original, radius(**asked.x)), (copy, radius(**asked.x)), (other, 9)):
        study.trials("running")[0].tell(value)
    means = [study.predict([asked.x])["mean"] for study in (original, copy, other)]
    assert means[0] == means[1] != means[2]
    assert step(copy) == step(original)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(limen.LimenError, match="checksum does not match"):
        limen.load_study(file)


def test_a_study_in_a_file_outlives_a_process_that_is_killed(tmp_path):
    program = f"""
import os, limen
calls = []
def dying(a, b):
    calls.append(a)
    return os._exit(7) if len(calls) == 4 else a + b
samples = limen.Local("work.db").create_sample_set("plate", {INPUTS}, ["y"])
samples.create_study(1, name="plate", initial_size=6, budget=6).run(dying)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    killed = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, check=False
    )
    assert killed.returncode == 7
    with limen.Local(tmp_path / "work.db") as local:
        study = local.study("plate")
        assert study.run(lambda a, b: a + b).completed == 3
        assert study.refresh().info["completed_trials"] == 6
    assert not (tmp_path / "limen-runs").exists()


def test_an_interrupted_ask_takes_no_point(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    study = disc()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Snapshot, "compute", interrupt)
        study.ask()
    step(study)
    assert [trial.info["status"] for trial in study.trials()] == ["completed"]


def test_a_function_that_always_fails_stops_the_run_with_its_error():
    with pytest.raises(limen.PausedError, match="ZeroDivisionError"):
        disc().run(lambda a, b: 1 / 0)


def test_everything_shows_itself_as_text_and_gives_frames():
    import matplotlib

    style, odd = dict(matplotlib.rcParams), "<b>status"
    study = limen.create_study({odd: (0, 1), "status": (0, 1)}, threshold=1, budget=8)
    assert "no answer yet" in study._repr_html_()
    study.run(lambda **x: sum(x.values()), parallel=2)
    samples = study.sample_set()
    model = samples.train("kriging")
    for shown in (study, samples, model):
        assert "&lt;b&gt;status" in shown._repr_html_()
    assert "95% interval" in study._repr_html_()
    assert study.plot()._repr_html_().startswith("<img")
    assert dict(matplotlib.rcParams) == style

    trials, rows = study.to_frame(), samples.to_frame()
    assert list(trials) == [odd, "status", "y", "status_", "excluded", "reason"]
    assert sorted(trials["y"]) == sorted(rows["y"])
    points = rows[["status", odd]]
    assert model.predict(points).to_frame()["y_mean"].tolist() == pytest.approx(
        rows["y"].tolist(), abs=1e-3
    )
    assert study.predict(points).to_frame()["y_mean"].tolist() == pytest.approx(
        rows["y"].tolist(), abs=1e-3
    )


def test_the_users_own_app_and_core_are_left_alone(tmp_path):
    (tmp_path / "core").mkdir()
    (tmp_path / "core/__init__.py").write_text("def solve(a): return a * a")
    (tmp_path / "app.py").write_text(
        "import core, limen\n"
        "study = limen.create_study({'a': (0, 1)}, threshold=0.25, budget=12)\n"
        "study.run(core.solve)\n"
        "print(study.estimate()['probability'])\n"
    )
    printed = subprocess.check_output([sys.executable, "app.py"], cwd=tmp_path)
    assert float(printed) == pytest.approx(0.5, abs=0.01)

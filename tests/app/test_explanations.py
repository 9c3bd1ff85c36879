import base64
import re
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from limen.cli import app
from limen_app.explanations.schemas import DistributionPlot, ExplanationPlot
from testbed.limit_states import law
from testbed.problems import design, refusal

LAWS = {"strength": law("normal", 10, 0.8), "load": law("normal", 7, 0.6)}


@pytest.fixture(scope="module")
def rod(sqlite_service):
    """margin = strength − load, which is below 0 with a probability of Φ(−3)."""
    inputs = {"strength": (5, 15), "load": (3, 11)}
    samples = sqlite_service.client.create_sample_set("rod", inputs, ["margin", "cost"])
    x = [5, 3] + design(24) * [10, 8]
    samples.upload(x, np.c_[x[:, 0] - x[:, 1], x[:, 0]])
    return samples


@pytest.fixture(scope="module")
def study(rod):
    return rod.create_study(0, output="margin", distributions=LAWS)


@pytest.fixture(scope="module")
def model(rod):
    return rod.train("kriging")


def test_a_study_says_why_it_fails_in_the_users_names(study):
    found = study.explain()
    (region,) = found["regions"]
    assert (found["event"], found["side"]) == ("margin ≤ 0", "inside")
    assert found["probability"]["value"] == study.estimate()["probability"]
    assert region["x"] == pytest.approx({"strength": 8.08, "load": 8.08}, abs=0.02)
    assert list(found["importance"]) == ["strength", "load"]
    strength = found["laws"]["strength"]
    assert strength["d_mean"]["value"] == pytest.approx(-stats.norm.pdf(3), rel=0.05)
    assert strength["halved"]["value"] == pytest.approx(stats.norm.sf(3 / 0.52**0.5), rel=0.1)


def test_a_study_of_the_safe_side_explains_the_other(rod):
    conditions = [
        {"output": "margin", "side": "above", "threshold": 0},
        {"output": "cost", "threshold": [2, 12]},
    ]
    found = rod.create_study(conditions=conditions, distributions=LAWS).explain()
    assert found["event"] == "margin ≤ 0 or cost outside 2 to 12"
    each = stats.norm.sf([3, 2.5])
    shares = [condition["share"]["value"] for condition in found["conditions"]]
    np.testing.assert_allclose(shares, each / each.sum(), atol=0.02)


def test_a_window_is_on_the_side_asked_for_and_holds_the_nominal_point(study, sqlite_service):
    found = study.window({"strength": 10, "load": 7}, side="outside")
    strength, load = found["ranges"].values()
    assert found["event"] == "margin > 0"
    assert 7 <= load["upper"] < strength["lower"] <= 10
    assert (strength["lower"], strength["upper"], load["lower"]) == pytest.approx(
        (9, 15, 3), abs=0.3
    )
    within = stats.norm(10, 0.8).sf(strength["lower"]) * stats.norm(7, 0.6).cdf(load["upper"])
    assert found["probability"] == pytest.approx(within, abs=0.005)
    for at, cause in {
        "strength=14": "not sure that margin ≤ 0 at the nominal values",
        "strength=99": "strength",
        "size=1": "no input 'size'",
    }.items():
        assert cause in refusal(sqlite_service.http.get(f"{study.path}/window?at={at}"), 422)


def test_a_window_by_probability_shares_the_margin_by_the_laws(study):
    found = study.window(side="outside", by_probability=True)
    strength, load = found["ranges"].values()
    split = np.linspace(7, 10, 301)
    best = (stats.norm(10, 0.8).sf(split) * stats.norm(7, 0.6).cdf(split)).max()
    assert load["upper"] < strength["lower"]
    assert found["probability"] == pytest.approx(best, abs=0.01)


def test_a_cheaper_level_confirms_nothing_and_a_report_counts_it_apart(sqlite_service):
    mesh = {"type": "fidelity", "categories": ["coarse", "fine"], "costs": [1, 9]}
    outputs = [{"name": "f", "floor": -5}]
    samples = sqlite_service.client.create_sample_set("levels", {"a": (0, 1), "m": mesh}, outputs)
    coarse, fine = np.linspace(0, 1, 9), np.array([0.1, 0.4, 0.6, 0.9])
    samples.upload([[a, "coarse"] for a in coarse], coarse + 0.1)
    samples.upload([[a, "fine"] for a in fine], fine)
    study = samples.create_study(0.3)
    found = study.explain()
    assert (list(found["importance"]), found["regions"][0]["runs"]) == (["a"], 1)
    report = study.download("report.html").decode()
    assert "13 results (9 coarse, 4 fine)" in report
    assert "floor -5" in report


def test_a_window_keeps_to_constraints_and_fixed_inputs(rod):
    safe = {"threshold": 0, "side": "above", "output": "margin"}
    strength, load = rod.create_study(**safe, fixed={"load": 7}).window()["ranges"].values()
    assert (load["lower"], load["upper"]) == (7, 7)
    assert 7 < strength["lower"] < 7.2
    limited = rod.create_study(**safe, allowed=["strength + load <= 18"])
    strength, load = limited.window()["ranges"].values()
    assert 17.8 < strength["upper"] + load["upper"] <= 18
    assert sum(limited.explain()["regions"][0]["x"].values()) <= 18.001


def test_an_analysis_that_does_not_apply_is_refused_with_the_reason(rod, sqlite_service):
    robust = {"robust": {"statistic": "mean"}, "distributions": {"load": LAWS["load"]}}
    for question, cause in (
        ({"goal": "minimise"}, "threshold"),
        ({"threshold": 0, **robust}, "robust"),
    ):
        path = rod.create_study(output="margin", **question).path
        for part in ("explanation", "window"):
            assert cause in refusal(sqlite_service.http.get(f"{path}/{part}"), 422)
        assert "Every run" in sqlite_service.http.get(f"{path}/report.html").text


def test_a_models_output_has_a_distribution_under_given_laws(model, sqlite_service):
    correlation = np.array([[1, 0.5], [0.5, 1]])
    found = model.distribution(distributions=LAWS, correlation=correlation, quantiles=[0.05])
    truth = stats.norm(3, 0.52**0.5)
    figures = [found[name]["value"] for name in ("mean", "sd")] + [found["quantiles"][0]["value"]]
    assert figures == pytest.approx([3, truth.std(), truth.ppf(0.05)], abs=0.01)
    assert found["shapley"]["strength"]["value"] == pytest.approx(0.702, abs=0.02)
    for query, cause in {
        "output=mass": "no output 'mass'",
        "quantile=1e-6": "at least 0.001",
        "correlation=[[1,2],[2,1]]": "not positive definite",
        "distributions={": "JSON",
    }.items():
        assert cause in refusal(sqlite_service.http.get(f"{model.path}/distribution?{query}"), 422)


def test_each_has_a_plot(study, model):
    plots = [(study, f"explanation/{name}") for name in get_args(ExplanationPlot)]
    plots += [(model, f"distribution/{name}") for name in get_args(DistributionPlot)]
    for owner, plot in [*plots, (study, "window")]:
        words = " ".join(ElementTree.fromstring(owner.download(f"{plot}.svg")).itertext())
        assert "95%" in words


def test_each_has_a_command(study, model, sqlite_service, tmp_path):
    def limen(*arguments):
        variables = {"LIMEN_URL": sqlite_service.url, "LIMEN_TOKEN": sqlite_service.token}
        result = CliRunner().invoke(app, list(map(str, arguments)), env=variables)
        assert result.exit_code == 0, (result.output, result.exception)
        return result.output

    assert "Halving the sd of strength, to 0.4," in limen("study", "explain", study.id)
    window = "--side", "outside", "--at", "strength=10", "--at", "load=7", "--plots", tmp_path
    assert "margin > 0 at every point" in limen("study", "window", study.id, *window)
    assert (tmp_path / "window.png").read_bytes().startswith(b"\x89PNG")
    assert "95% quantile" in limen("distribution", model.id)
    limen("report", "model", model.id, "--output", "cost", "--out", tmp_path / "model.html")
    assert "The distribution of cost" in (tmp_path / "model.html").read_text()


def test_a_report_is_whole_and_inert_and_stays_as_it_was(client, page, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    samples = client.create_sample_set(name, {"a": (0, 1), "<b>": (0, 1)}, ["f"])
    samples.upload(design(14), design(14).sum(axis=1))
    samples.exclude(3, "<i>coarse mesh</i>")
    study = samples.create_study(0.6, seed=4711, initial_size=0)
    (earlier := samples.create_study(0.2)).ask().trials[0].fail("no mesh")
    earlier.delete()
    study.ask().trials[0].fail("diverged")
    study.change(threshold=0.7)
    model = samples.train("kriging")
    study.report(tmp_path / "study.html")
    estimate = study.estimate()
    samples.upload([[0.5, 0.5]], [1.0])
    model.report(tmp_path / "model.html")

    page.set_content((tmp_path / "study.html").read_text())
    text = page.inner_text("body")
    for expected in (name, "Excluded: <i>coarse mesh</i>", "Failed: diverged", "4711", "interim"):
        assert expected in text
    assert re.search(r"threshold = 0.6; side = below\s+output = f; threshold = 0.7", text)
    assert "2 runs crashed." in text
    assert "Failed, in a deleted study: no mesh" in text
    assert "If the crashes say nothing of the outputs, the interval is" in text
    assert f"{estimate['probability']:.12g}" in text
    assert "14 rows: 13 used, 1 excluded." in text
    assert page.eval_on_selector_all("img", "all => all.every(image => image.naturalWidth)")
    for address in re.findall(r'(?:src|href)="([^"]*)"', page.content()):
        assert b"<svg" in base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"))
    page.set_content((tmp_path / "model.html").read_text())
    assert "13 used, 1 excluded, and 1 that came too late" in page.inner_text("body")

"""Each kind of question, asked and read through the pages."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import norm

import limen
from testbed.problems import UNIT_SQUARE, design
from tests.support.browsing import (
    answered_share,
    choose,
    declare,
    drop,
    fill,
    press,
    sees,
    unfold,
)


@pytest.fixture
def plane(client):
    """f = a + b and g = a − b on the unit square."""
    samples = client.create_sample_set("plane", UNIT_SQUARE, ["f", "g"])
    samples.upload(x := design(16), x @ [[1, 1], [1, -1]])
    return samples


def shown_study(page, client):
    expect(page).to_have_url(re.compile("study="))
    return client.study(re.search(r"study=(\w+)", page.url)[1])


def test_a_question_is_changed_and_changed_back(page, visit, plane):
    study = plane.create_study(1, output="f")
    before = study.info
    visit(study)
    press(page, "Change the question")
    fill(dialog := page.get_by_role("dialog"), {"Threshold": 0.5})
    unfold(dialog, "Where it may look")
    fill(dialog.get_by_role("group", name="a"), {"To": 0.5})
    fill(dialog, {"Only where, one to a line": "b <= 0.5"})
    press(page, "Change it")
    sees(page, "Where is f ≤ 0.5?")
    sees(page, "b <= 0.5")
    assert answered_share(page) == pytest.approx(0.5, abs=0.02)

    press(page, "Change the question")
    fill(dialog, {"Threshold": 1})
    unfold(dialog, "Where it may look")
    fill(dialog.get_by_role("group", name="a"), {"To": ""})
    fill(dialog, {"Only where, one to a line": ""})
    press(page, "Change it")
    sees(page, "Where is f ≤ 1?")
    assert study.refresh().info == before


def test_a_failure_is_explained_and_reported(page, visit, plane):
    visit(plane)
    fill(page, {"is": "above", "Threshold": 1.3})
    unfold(page, "Uncertain inputs")
    for name in "ab":
        press(page, "Add a distribution")
        fill(page, {"Input": name, "mean": 0.5, "sd": 0.1})
    press(page, "Start a study")
    assert answered_share(page) == pytest.approx(norm.sf(0.3, 0, 0.02**0.5), rel=0.1)

    unfold(page, "Why it happens")
    sees(page, "The model finds f > 1.3 in 1 region.")
    expect(page.get_by_alt_text("What would make it rarer")).to_be_visible()
    unfold(page, "Operating window")
    sees(page, "f ≤ 1.3 at every point of these ranges")
    unfold(page, "Nominal values")
    fill(window := page.locator("#find-window"), {"a": 0.9, "b": 0.9})
    press(page, "Find the ranges")
    sees(page, "There is no window")
    fill(window, {"b": ""})
    press(page, "Find the ranges")
    expect(page.get_by_alt_text("Each range within its bounds")).to_be_visible()
    a, b = (float(text.split()[-1]) for text in page.locator("#ranges dd").all_inner_texts())
    assert 0.9 <= a <= 1.3 - b
    with page.expect_download() as saved:
        press(page, "Report")
    assert "How likely is f &gt; 1.3?" in saved.value.path().read_text()


def test_an_optimum_keeps_to_a_condition_a_formula_and_candidates(page, client, visit, plane):
    visit(plane)
    press(page, "Edit outputs")
    press(page, "Add an output")
    unfold(page, "Noise")
    fill(page.get_by_role("dialog"), {"Output": "mass", "Formula, if it needs no run": "2 * a + b"})
    press(page, "Save the outputs")
    sees(page, "= 2 * a + b")
    fill(page, {"Find where": "mass", "is": "minimise"})
    unfold(page, "More conditions")
    press(page, "Add a condition")
    fill(page, {"Output": "f", "is": "above", "Threshold": 1})
    unfold(page, "Where it may look")
    choose(page, "Only at the points", "stock.csv", "b;a\n0,95;0,1\n0,1;0,1\n1;1\n")
    press(page, "Start a study")
    sees(page, "Which point has the lowest mass, among those with f > 1?")
    press(page, "Get the next points")
    run = page.get_by_role("group", name="Trial")
    expect(run.get_by_role("definition")).to_have_text(["0.1", "0.95"])
    expect(run.get_by_label("mass")).to_have_count(0)
    fill(run, {"f": 1.05, "g": -0.85})
    press(page, "Save the results")
    sees(page, "The lowest mass so far is 1.15.")
    expect(page.locator("#best dd").first).to_have_text("0.1")


def test_an_accurate_model_is_sought_trained_and_exported(page, visit, plane):
    visit(plane)
    fill(page, {"is": "accuracy"})
    page.get_by_label("and the other outputs").check()
    press(page, "Start a study")
    sees(page, "What is f and g everywhere?")
    sees(page, "The typical error in")
    press(page, "Train this model")
    with page.expect_download() as saved:
        press(page, "Export")
    predicted = limen.load_model(saved.value.path()).predict([[0.25, 0.5]])
    assert predicted["f"].mean == pytest.approx([0.75], abs=0.01)

    unfold(page, "scatters")
    press(page, "Add a distribution")
    fill(page.locator("#propagate"), {"Input": "a", "mean": 0.2, "sd": 0.02})
    press(page, "Work it out again")
    expect(page.locator("#spread td").nth(1)).to_have_text(
        re.compile(r"^(0\.7|0\.69|-0\.3|-0\.29)")
    )
    expect(page.get_by_alt_text("Which inputs cause the spread")).to_be_visible()


def test_a_file_s_column_becomes_a_fidelity_and_the_budget_is_its_cost(
    page, client, sqlite_service
):
    rows = [(a, "rough", a + 0.1) for a in np.linspace(0, 1, 8)] + [
        (a, "fine", a) for a in (0.1, 0.4, 0.6, 0.9)
    ]
    page.goto(sqlite_service.link)
    drop(page, "meshes.csv", "a,mesh,f\n" + "".join(f"{a},{mesh},{f}\n" for a, mesh, f in rows))
    unfold(column := page.locator("[data-column=mesh]"), "More")
    levels = {"Levels, the cheapest first": "rough, fine", "Cost of a run at each": "1 20"}
    fill(column, {"Takes": "fidelity", **levels})
    press(page, "Create the sample set")
    sees(page, "rough (cost 1), fine (cost 20)")
    fill(page, {"Threshold": 0.5, "Cost of new runs": 100})
    press(page, "Start a study")
    assert shown_study(page, client).info["budget"] == 8 + 4 * 20 + 100
    assert answered_share(page) == pytest.approx(0.5, abs=0.03)


def test_levels_scenarios_and_a_tolerance_are_declared(page, client, sqlite_service):
    page.goto(sqlite_service.link)
    sizes = {"Input": "size", "Takes": "values", "Numbers": "2 3 5"}
    inputs = [sizes, {"Input": "t", "From": 1, "To": 2}, {"Input": "wind", "Takes": "scenarios"}]
    declare(page, "gusts", inputs, "sway")
    choose(page, "File of records", "winds.csv", "calm,2,3,2\nfresh,5,9,4\nstorm,9,24,17\n")
    press(page, "Create the sample set")
    sees(page, "3 scenarios of 3 values")
    fill(page, {"Threshold": 3, "Ask about designs": "mean"})
    press(page, "Add a tolerance")
    fill(page, {"Design input": "t", "Scatters": "within", "within ±": 0.1})
    press(page, "Start a study")
    sees(page, "1 to 2, with a tolerance of ±0.1")
    press(page, "Get the next points")
    with page.expect_download() as saved:
        press(page, "Its records")
    (trial,) = shown_study(page, client).trials()
    assert trial.x["size"] in (2, 3, 5)
    assert json.loads(saved.value.path().read_text()) == trial.records()

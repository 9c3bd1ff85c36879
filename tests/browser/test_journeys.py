"""Whole jobs in a browser alone, on each database and behind a path prefix."""

import re

import pytest
from playwright.sync_api import expect
from scipy.stats import norm

from testbed.problems import design
from tests.support.browsing import (
    answered_share,
    declare,
    drop,
    expect_plots,
    fill,
    follow,
    press,
    sees,
    slipped_table,
    stress,
    unfold,
)
from tests.support.proxy import behind_prefix


@pytest.fixture
def site(page, service):
    """The address at which the page is signed in. Nothing may be sent outside it."""
    with behind_prefix(service.url, "/limen") as url:
        sent = []
        page.on("request", lambda request: sent.append(request.url))
        page.goto(service.link.replace(service.url, url))
        yield url
        page.goto("about:blank")
    assert all(address.startswith((f"{url}/", "blob:", "about:")) for address in sent)


def run_by_hand(page, count, simulator):
    """The results go in backwards, and with decimal commas."""
    page.get_by_label("How many points").fill(str(count))
    press(page, "Get the next points")
    runs = page.get_by_role("group", name="Trial")
    expect(runs).to_have_count(count)
    for run in reversed(runs.all()):
        result = simulator(*map(float, run.get_by_role("definition").all_inner_texts()))
        fill(run, {"stress": f"{result:.5f}".replace(".", ",")})
    press(page, "Save the results")
    expect(runs).to_have_count(0)


def test_a_bad_table_is_cleaned_and_its_model_retrained(page, site):
    drop(page, "slipped.csv", f"{slipped_table()}\n7.5O2,8,250")
    sees(page.get_by_role("dialog"), "7.5O2")
    press(page, "Cancel")
    drop(page, "slipped.csv", slipped_table())
    page.get_by_label("Upper bound of fillet").fill("11")
    press(page, "Create the sample set")
    sees(page, "Added 30 rows.")
    sees(page, re.compile(r"^[\d.]+ to 11"))

    press(page, "Train a model")
    sees(page, "Check row 21")
    follow(page, "Row 21")
    expect(row := page.locator("tr.sought")).to_be_in_viewport()
    press(row, "Exclude")
    press(row, "Say why")
    fill(page, {"Reason": "a slipped point"})
    press(page, "Save the reason")
    sees(row, "a slipped point")
    follow(page, "slipped")
    sees(page, "1 row excluded")
    press(page, "Train again")
    sees(page, "This model predicts well")

    fill(point := page.locator("#predictor"), {"thickness": 8, "fillet": 7})
    press(page, "Predict")
    predicted = page.locator(".answer strong").inner_text()
    assert float(predicted) == pytest.approx(stress(8, 7), rel=0.01)
    fill(point, {"fillet": 9})
    expect(page.locator(".answer")).to_be_empty()
    expect_plots(page, 3)


def test_a_study_is_run_by_hand(page, site):
    inputs = [{"Input": name, "From": 6, "To": 10} for name in ("thickness", "fillet")]
    declare(page, "by-hand", inputs, "stress")
    press(page, "Create the sample set")
    fill(page, {"Threshold": 220, "New runs": 14})
    press(page, "Start a study")
    sees(page, "Where is stress ≤ 220?")
    sees(page, "No simulator is attached")
    expect(page.locator("#command")).to_contain_text(f"LIMEN_URL={site}\nlimen run study_")
    for count in (8, 6):
        run_by_hand(page, count, stress)
    sees(page, "14 of 14 new runs")
    thickness, fillet = 6 + 4 * design(400).T
    assert answered_share(page) == pytest.approx(
        (stress(thickness, fillet) <= 220).mean(), abs=0.03
    )
    expect_plots(page, 2)

    press(page, "Add runs")
    sees(page, "14 of 24 new runs")
    press(page.locator("#trial-3"), "Exclude")
    sees(page.locator("#trial-3"), "excluded")
    expect(page.locator(".stats")).to_contain_text("Results13")


def test_a_study_recovers_from_a_broken_simulator(page, site, service, tmp_path):
    declare(page, "broken", [{"Input": "a", "From": 0, "To": 1}], "f")
    press(page, "Create the sample set")
    fill(page, {"Threshold": 0.3, "New runs": 5})
    press(page, "Start a study")
    _, _, *arguments = page.locator("#command").inner_text().split()[1:]
    solver = tmp_path / "solver"

    def attach(script):
        solver.write_text(f"#!/bin/sh\n{script}\n")
        solver.chmod(0o755)
        service.command(*arguments, cwd=tmp_path)

    attach("echo 'No licence is free on the server' >&2; exit 1")
    sees(page.locator("#next-step"), re.compile("All 5 runs failed.*No licence is free", re.S))
    expect(page.locator("#heading .badge")).to_have_text("failed")
    follow(page, "See 5 failed runs.")
    expect(page.locator("#trials td .badge")).to_have_text(["failed"] * 5)

    press(page, "Retry the failed runs")
    sees(page, "5 to run again")
    attach("echo $1")
    sees(page, "5 finished, 0 running, 0 failed")
    assert answered_share(page) == pytest.approx(0.3, abs=0.03)
    expect(page.get_by_text("thought to crash")).to_have_count(0)


def test_a_robust_study_is_started_and_read(page, site):
    ranges = [{"Input": "t", "From": 0.5, "To": 2}, {"Input": "w", "From": 0.5, "To": 1}]
    load = {"Input": "load", "Takes": "A distribution", "mean": 100, "sd": 15}
    declare(page, "robust", [*ranges, load], "stress")
    press(page, "Create the sample set")
    fill(page, {"is": "above", "Threshold": 125, "New runs": 20})
    fill(page, {"Ask about designs": "probability_at_most", "Probability at most": "0.1%"})
    unfold(page, "Name and settings")
    fill(page, {"Name of the study": "safe-bars"})
    press(page, "Start a study")
    sees(page, "Which designs have stress > 125 with a probability of at most 0.1%?")
    for count in (12, 8):
        run_by_hand(page, count, lambda t, w, load: load / (t * w))
    t, w = (0.5 + design(400) * [1.5, 0.5]).T
    safe = norm.sf(125 * t * w, 100, 15) <= 0.001
    assert answered_share(page) == pytest.approx(safe.mean(), abs=0.05)
    sees(page, "normal(mean=100, sd=15)")
    expect_plots(page, 2)

    fill(page, {"t": 1.25, "w": 0.7})
    press(page, "Check")
    expect(page.locator(".answer strong")).to_have_count(2)
    verdict, chance = page.locator(".answer strong").all_inner_texts()
    assert verdict == "No"
    assert float(chance.rstrip("%")) / 100 == pytest.approx(norm.sf(109.375, 100, 15), abs=0.05)

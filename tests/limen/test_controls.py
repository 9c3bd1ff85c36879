"""The commands that do what a page's controls do, and the words that both use."""

import json

import pytest
from typer.testing import CliRunner

from limen.cli import app
from limen.wording import shares
from testbed.problems import branin_set


@pytest.fixture
def limen(sqlite_service):
    def run(*arguments, code=0):
        variables = {"LIMEN_URL": sqlite_service.url, "LIMEN_TOKEN": sqlite_service.token}
        result = CliRunner().invoke(app, list(map(str, arguments)), env=variables)
        assert result.exit_code == code, (result.output, result.exception)
        return result.output + str(result.exception or "")

    return run


def test_rows_are_found_excluded_and_restored(limen, sqlite_service):
    samples = branin_set(sqlite_service.client)
    worst = max(samples.samples(), key=lambda row: row["y"]["f"])["row"]
    listed = limen("rows", "list", samples.id, "--sort", "f", "--descending", "--json")
    assert json.loads(listed)[0]["row"] == worst
    assert "10 rows in use" in limen("rows", "exclude", samples.id, 1, 2, "--reason", "bad mesh")
    limen("rows", "restore", samples.id, 1)
    assert limen("rows", "list", samples.id, "--excluded").count("bad mesh") == 1


def test_a_study_is_run_by_hand_renamed_and_deleted(limen, sqlite_service):
    samples = branin_set(sqlite_service.client)
    law = "a=normal(mean=0.5,sd=0.1)"
    limen(
        "study", "create", samples.id, "--below=10", "--runs=2", "--name=lab", "--distribution", law
    )
    assert "limen study enter" in limen("study", "next", "lab", "--count", 2)
    limen("study", "enter", "lab", 2, -3.5)
    limen("study", "enter", "lab", 1, "--failed", "the rig broke")
    assert "no trial 3" in limen("study", "enter", "lab", 3, 1, code=1)
    assert "the rig broke" in limen("study", "trials", "lab", "--status", "failed")
    assert samples.samples()[-1]["x"] == sqlite_service.client.study("lab").trials()[1].x
    assert "is active" in limen("study", "retry", "lab")
    shown = limen("study", "show", "lab")
    assert "How likely is f ≤ 10?" in shown
    assert "a: normal(mean=0.5, sd=0.1)" in shown
    assert "?study=study_" in limen("link", "--read-only", "--study", "lab")

    limen("rename", "study", "lab", "rig")
    assert "the study 'rig'" in limen("delete", "set", samples.id, "--yes", code=1)
    limen("delete", "study", "rig", code=1)  # nobody answers the prompt
    limen("delete", "study", "rig", "--yes")
    limen("delete", "set", samples.id, "--yes")


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ((0.25, 0.24996, 0.25004), ["25%", "24.996%", "25.004%"]),
        ((0.002, 0.00004, 0.3), ["0.2%", "0.004%", "30%"]),
        ((3.19e-5, 0, 2e-3), ["3.19e-5", "0", "2e-3"]),
        ((0.99999,), ["99.999%"]),
        ((1, 1, 1), ["100%"] * 3),
    ],
)
def test_shares_have_one_unit_and_enough_digits(values, texts):
    assert shares(*values) == texts

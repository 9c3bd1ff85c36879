"""Constraints, levels and changes of mind, from the command line."""

import json

import pytest
from typer.testing import CliRunner

from limen.cli import app


@pytest.fixture
def limen(sqlite_service):
    def command(*arguments):
        variables = {"LIMEN_URL": sqlite_service.url, "LIMEN_TOKEN": sqlite_service.token}
        result = CliRunner().invoke(app, list(map(str, arguments)), env=variables)
        assert result.exit_code == 0, (result.output, result.exception)
        return result.output

    return command


def test_a_set_and_its_study_are_declared_and_changed(limen, tmp_path):
    (loads := tmp_path / "loads.txt").write_text("load\n3\n4.5\n5\n6\n9\n")
    (stock := tmp_path / "stock.csv").write_text("part,h,t,load\nA,2,1,5\nB,5,1.5,5\n")
    inputs = "h=2,3,5:values", "t=1:2:step=0.5", f"load=empirical(values=@{loads})"
    options = [word for form in inputs for word in ("--input", form)]
    shown = limen("declare", "ribs", *options, "--output", "f", "--allowed", "h / t <= 4")
    assert all(words in shown for words in ("2, 3, 5", "steps of 0.5", "5 values", "h / t <= 4"))
    assert "h * t" in limen("edit", "ribs", "--bounds", "t=:3", "--formula", "mass=h * t")

    question = "--output", "f", "--below", 1, "--fix", "load=5", "--candidates", stock
    made = json.loads(limen("study", "create", "ribs", *question, "--json"))
    assert (made["fixed"], made["budget"], made["inputs"][1]["upper"]) == ({"load": 5}, 2, 3)
    change = "--above", 2, "--fix", "", "--bounds", "t=:2", "--failure-side", "inside"
    found = json.loads(limen("study", "edit", made["id"], *change, "--json"))
    assert (found["threshold"], found["side"], found["fixed"]) == (2, "above", {})
    assert (found["inputs"][1]["upper"], found["failure_side"]) == (2, "inside")


def test_the_runner_gives_the_solver_its_level_and_spends_a_cost(limen, sqlite_service, tmp_path):
    inputs = "--input", "t=1:2", "--input", "mesh=coarse@1,fine@20:fidelity"
    limen("declare", "shell", *inputs, "--output", "f")
    limen("edit", "shell", "--formula", "mass=3 * t")
    question = "--goal", "minimise", "--output", "mass", "--condition", "f<=0.5"
    assert "a cost of 140" in limen("study", "create", "shell", *question, "--budget", 140)
    solver = "awk", 'BEGIN { print 1 / ARGV[1] ^ 2 - 0.1 * (ARGV[2] == "coarse") }', "{t}", "{mesh}"
    ran = sqlite_service.command("run", "shell", "--", *solver, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    shown = json.loads(limen("study", "show", "shell", "--json"))
    assert 120 < shown["spent"] <= 140
    best = shown["estimate"]["best"]["x"]
    assert best == {"t": pytest.approx(2**0.5, abs=0.01), "mesh": "fine"}
    assert '1.5,"fine"' in limen("predict", "shell", "--study", "--at", "t=1.5")

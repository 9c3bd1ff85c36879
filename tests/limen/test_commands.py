import json
import subprocess
import sys

import pytest
import typer

from limen.cli.inputs import parse_input
from limen.wording import run_command
from testbed.problems import branin_set


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("a", {}),
        ("a=-1:", {"lower": -1}),
        ("a=1:9:integer:log", {"lower": 1, "upper": 9, "type": "integer", "scale": "log"}),
        ("a=tin, 7075", {"categories": ["tin", "7075"]}),
        ("a=normal(mean=5, sd=1)", {"distribution": {"kind": "normal", "mean": 5, "sd": 1}}),
    ],
)
def test_inputs_are_read_in_each_form(text, fields):
    assert parse_input(text) == {"name": "a", **fields}


@pytest.mark.parametrize("text", ["a=1", "a=0:1:lgo", "a=0,5:1,5", "a=normal(5,1)"])
def test_a_malformed_input_is_refused(text):
    with pytest.raises(typer.BadParameter, match="not of the form"):
        parse_input(text)


def test_the_command_to_paste_keeps_names_as_text():
    names = ["a", "$(echo no)", "it's", "x,y"]
    script = 'limen() { printf "%s\\n" "${@:5}"; }; ' + run_command("study_1", names)
    printed = subprocess.check_output(["bash", "-c", script], text=True)
    assert printed.splitlines() == [f"{{{name}}}" for name in names]


def test_the_command_starts_without_heavy_imports():
    def imported(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not imported("limen_app.cli") & {"fastapi", "httpx", "numpy", "sqlalchemy"}
    assert not imported("limen_app.api") & {"matplotlib", "openpyxl"}


def test_a_file_is_never_uploaded_twice_unnoticed(sqlite_service, tmp_path):
    limen, file = sqlite_service.command, tmp_path / "twice [b].csv"
    file.write_text("a,f\n0,1\n0.5,2\n1,4\n")
    made = json.loads(limen("upload", file, "--output", "f", "--bounds", "a=:2", "--json").stdout)
    assert (made["inputs"][0]["upper"], made["upload"]["added"]) == (2, 3)
    again, added = limen("upload", file, "--output", "f"), limen("upload", file, "--to", file.stem)
    assert (again.returncode, made["id"] in again.stderr) == (1, True)
    assert (added.returncode, "already has 3 of these 3 rows" in added.stderr) == (1, True)
    (line,) = (line for line in limen("list").stdout.splitlines() if made["id"] in line)
    assert line.split() == ["twice", "[b]", made["id"], "3"]


def test_a_dry_run_shows_what_an_upload_would_leave_out_or_doubt(sqlite_service, tmp_path):
    limen, file = sqlite_service.command, tmp_path / "doubtful.csv"
    file.write_text("run,a,f,b\n1,0,1,5\n2,1,2,3\n3,4,4,4\nSumme,5,7,12\n")
    for shown in (limen("upload", file, "--output", "f", *flag) for flag in (["--dry-run"], [])):
        assert shown.returncode == 0
        assert all(words in shown.stdout for words in ("line 5", "numbers the", "may be a result"))
    assert "--ignore" in shown.stdout


def test_predictions_print_as_json(sqlite_service):
    model = branin_set(sqlite_service.client).train("kriging")
    printed = sqlite_service.command("predict", model.id, "--at", "b=0.25,a=0.5", "--json").stdout
    assert [row["f_mean"] for row in json.loads(printed)] == model.predict([[0.5, 0.25]])["f"].mean


def test_watching_a_paused_study_ends_with_its_own_code(sqlite_service):
    limen, study = sqlite_service.command, branin_set(sqlite_service.client, 0).create_study(10)
    assert "is paused" in limen("study", "pause", study.id).stdout
    watched = limen("study", "watch", study.id, "--json")
    assert (watched.returncode, json.loads(watched.stdout)["estimate"]) == (4, None)
    assert "is active" in limen("study", "resume", study.id).stdout

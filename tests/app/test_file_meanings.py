"""What a file's rows and columns mean: runs or not, and inputs, results or labels."""

from pathlib import Path

import numpy as np
import pytest

from limen_app.sample_sets.files.preview import preview
from limen_app.sample_sets.files.schemas import PreviewOptions

FILES = Path(__file__).parents[1] / "fixtures" / "files"
# Each file's outputs, its inputs, how many runs it has, and its first run.
SAVED = {
    "merged-header.xlsx": (["stress"], ["thickness", "fillet"], 8, [0, 0, 0]),
    "excel-ansi.csv": (["y"], ["T (°C)", "gap (µm)"], 6, [3.05, 10.5, 24.9]),
    "excel-unicode.txt": (["y"], ["a", "b"], 6, [3.05, 10.5, 24.9]),
    "excel-ansi-output.csv": (
        ["Spannung [N/mm²]"],
        ["Dicke [mm]", "Radius [mm]"],
        24,
        [8.43, 10, 190.6],
    ),
    "excel-error-result.csv": (["y"], ["a", "b"], 6, [3.05, 10.5, 24.9]),
    "totals-row.csv": (["stress", "mass"], ["thickness", "fillet"], 24, [8.43, 10, 190.6, 278.2]),
    "netlogo-table.csv": (["score"], ["grass-rate", "herd-size"], 6, [3.05, 10.5, 24.9]),
    "comsol-table.txt": (["Temperature (K)"], ["gap (mm)", "power (W)"], 6, [3.05, 10.5, 24.9]),
    "r-write-table.txt": (["y"], ["a", "b"], 6, [3.05, 10.5, 24.9]),
    "label-design.csv": (["y"], ["a", "b"], 12, [2.81, 2.34, 9.212]),
    "label-run-number.csv": (["y"], ["a", "b"], 12, [2.81, 2.34, 9.212]),
    "optuna-state.csv": (["value"], ["params_a", "params_b"], 9, [2.81, 2.34, 9.212]),
    "dakota-responses.dat": (["response_fn_1"], ["x1", "x2"], 12, [2.81, 2.34, 9.212]),
}

A, B, C = np.random.default_rng(0).uniform(1, 9, (3, 14)).round(2)
F, G = (A * B + 3).round(2), (A**2 / B).round(3)


def text(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def look(content, outputs=("f",), **options):
    content = content if isinstance(content, bytes) else content.encode()
    return preview(content, PreviewOptions(outputs=outputs, **options))


def having(found, role):
    return [column.name for column in found.columns if column.role == role]


@pytest.mark.parametrize("file", SAVED)
def test_files_that_programs_save_give_their_runs_by_every_way_in(sqlite_service, file):
    client, (outputs, inputs, count, first) = sqlite_service.client, SAVED[file]
    made = client.create_sample_set_from_file(FILES / file, outputs)
    rows = made.samples()
    assert (list(rows[0]["x"]), len(rows)) == (inputs, count)
    assert [*rows[0]["x"].values(), *rows[0]["y"].values()] == first
    assert made.upload_file(FILES / file)["repeated_rows"] == count
    suggested = client.preview_file(FILES / file)
    assert [c["name"] for c in suggested["columns"] if c["role"] == "input"] == inputs
    assert (suggested["row_count"], suggested["problem"]) == (count, None)
    said = " ".join(made.info["upload"]["notes"])
    assert all(repr(name) in said for name in made.info["upload"]["ignored_columns"])


@pytest.mark.parametrize(
    ("file", "output", "words"),
    [
        ("optuna-conditional.csv", "value", "lacks one in 6 of 12"),
        ("ltspice-step.log", "vpeak", "seems to be a log"),
        ("ltspice-step.log", "MAX(v(out))", "side by side in one row"),
    ],
)
def test_a_file_that_is_no_table_of_runs_gets_the_cause_and_a_way_out(file, output, words):
    assert words in look((FILES / file).read_bytes(), [output]).problem


def test_another_code_page_is_said_to_be_assumed_and_can_be_given():
    content = text(Толщина=A, f=F).encode("cp1251")
    assert "read as windows-1252" in look(content).notes[0]
    found = look(content, encoding="windows-1251")
    assert (having(found, "input"), found.notes) == (["Толщина"], [])


@pytest.mark.parametrize("typo", ["0.5O2", "diverged"])
def test_one_bad_cell_is_named_and_its_column_keeps_its_role(typo):
    found = look(text(a=A, b=[*B[:-1], typo], f=F), outputs=[])
    assert having(found, "input") == ["a", "b"]
    assert found.problem == found.columns[1].fault
    assert found.problem == f"Row 14 (line 15), column 'b': {typo!r} is not a number."


def test_without_a_table_the_preview_gives_what_is_needed_to_find_one():
    found = look("1,2,3\n4,5,6\n", outputs=[])
    assert (found.first_lines, "`columns`" in found.problem) == (["1,2,3", "4,5,6"], True)


def statistics(*functions):
    return [",".join(f"{function(column):.2f}" for column in (A, B, F)) for function in functions]


@pytest.mark.parametrize(
    ("labels", "titles"),
    [
        (range(1, 15), ["Mittelwert", "合計", "Écart type"]),
        ([f"DP {n}" for n in range(14)], ["Promedio", "", "σ"]),
        (list("abcdefghijklmn"), ["Moyenne", "Somme", "Odchylenie"]),
    ],
)
def test_statistics_below_the_runs_are_skipped_whatever_their_titles(labels, titles):
    below = map(",".join, zip(titles, statistics(np.mean, np.sum, np.std), strict=True))
    found = look(text(part=labels, a=A, b=B, f=F) + "\n".join(below))
    assert (found.row_count, [row.line for row in found.skipped_rows]) == (14, [16, 17, 18])


def test_totals_are_found_with_no_title_above_the_runs_or_between_them():
    header, *rows = text(a=A, b=B, f=F).splitlines()
    for lines in ([*rows, *statistics(np.sum)], [*statistics(np.mean), *rows]):
        assert look("\n".join([header, *lines])).row_count == 14
    section = text(run=range(14), a=A, b=B, f=F)
    subtotal = f"Zwischensumme,{statistics(np.sum)[0]}\n"
    assert look(section + subtotal + section + subtotal).row_count == 28


def test_a_centre_point_and_a_named_run_are_runs():
    a, b = np.array([[1, 1, 3, 3, 2], [10, 30, 10, 30, 20]])
    assert look(text(a=a, b=b, f=(a * b).astype(float))).row_count == 5
    assert look(text(run=["baseline", *range(13)], a=A, b=B, f=F)).row_count == 14


@pytest.mark.parametrize(
    ("name", "good", "bad", "runs"),
    [
        ("Status", "Succeeded", "Failed", 12),
        ("outcome", "ok", "timed out", 12),
        ("converged", "TRUE", "FALSE", 12),
        ("exit_code", "0", "139", 12),
        ("check", "PASS", "FAIL", 14),  # a design that fails is a result
    ],
)
def test_a_status_is_no_input_and_unfinished_runs_are_no_results(name, good, bad, runs):
    content = text(a=A, b=B, **{name: [bad, bad, *[good] * 12]}, f=F)
    found = look(content)
    assert (having(found, "input"), found.row_count, found.problem) == (["a", "b"], runs, None)
    assert look(content, unfinished="keep").row_count == 14


def test_failed_may_be_said_of_the_run_or_the_design_so_the_user_must_choose():
    content = text(a=A, b=B, f=F, status=["failed", *["ok"] * 13])
    assert "Row 1 (line 2), column 'status'" in look(content).problem
    assert [look(content, unfinished=way).row_count for way in ("skip", "keep")] == [13, 14]


def test_quantities_that_sound_like_labels_or_statuses_stay_inputs():
    columns = {"ID": A, "Reynolds number": (B * 1e3).round(), "state": ["solid", "none"] * 7}
    assert having(look(text(**columns, f=F)), "input") == list(columns)


@pytest.mark.parametrize(
    "content",
    [
        text(a=A, b=B, f=F, mass=G),
        text(a=A, b=B, f=F, cpu_time=C),
        "Inputs,,Results,\n" + text(a=A, b=B, noise=C, f=F),
        text(a=A, b=B, f=["", *F[1:]], rough=["", *C[1:]]),
    ],
)
def test_a_column_with_two_signs_of_being_a_result_is_left_out(content):
    found = look(content)
    assert (having(found, "input"), found.problem) == (["a", "b"], None)
    assert "seems to be a result" in next(c.reason for c in found.columns if c.reason)


@pytest.mark.parametrize(
    "content",
    [text(a=A, b=B, f=F, c=C), text(a=A, b=B, c=G, f=F), text(c=range(14), a=A, b=B, f=F)],
)
def test_a_column_with_one_sign_is_kept_and_doubted_unless_the_user_chose_it(content):
    assert [(c.name, c.role) for c in look(content).columns if c.doubt] == [("c", "input")]
    assert not any(column.doubt for column in look(content, inputs=["a", "b", "c"]).columns)


def test_unclear_roles_are_refused():
    assert "only some of them" in look(text(a=A, b=B, f=F, mass=G, c=C)).problem
    assert "Column 2 holds values" in look(text(a=A, **{"": B}, f=F)).problem


def test_the_commas_of_a_comment_make_no_groups_of_columns(sqlite_service):
    content = (Path(__file__).parents[2] / "examples/bracket-runs.csv").read_bytes()
    found = sqlite_service.http.post("/v1/sample-sets/preview?outputs=stress", content=content)
    inputs = {c["name"]: c["doubt"] for c in found.json()["columns"] if c["role"] == "input"}
    assert inputs == {"thickness": None, "fillet": None}

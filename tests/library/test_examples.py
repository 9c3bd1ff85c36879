"""Runs the example notebook, and the library's Python in the docs, as they are written."""

import ast
import math
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_notebook_runs_and_shows_its_answers(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    notebook = nbformat.read(tmp_path / "library.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("study.estimate()['probability']"))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {output.output_type for output in outputs} == {"execute_result"}, outputs
    study, plot, importance, _, model, predictions = (o.data["text/html"] for o in outputs[:-1])
    assert "95% interval" in study
    assert plot.startswith("<img")
    assert importance.index("load") < importance.index("strength") < importance.index("area")
    assert "stress: " in model
    assert "stress_upper" in predictions
    assert float(outputs[-1].data["text/plain"]) == pytest.approx(0.00299, rel=0.1)


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    def run(page):
        monkeypatch.chdir(tmp_path)
        exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)), {})
        return capsys.readouterr().out.splitlines()

    return run


def test_the_readmes_lines(follow):
    assert float(*follow("README.md")) == pytest.approx(math.pi / 4, rel=0.02)


def test_the_librarys_page(follow):
    probability, mass, _ = map(str.strip, follow("docs/library.md"))
    assert float(probability) == pytest.approx(math.pi / 4, rel=0.02)
    assert ast.literal_eval(mass) == pytest.approx([2.5 * 7.3], rel=0.02)

"""Runs each tutorial's `sh` blocks as they are written, in a copy of the examples."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from testbed.service import LIMEN, Service
from tests.conftest import need

ROOT = Path(__file__).parents[2]
# Stands in for Slurm: runs the array's tasks in the background.
SBATCH = """sbatch() {
  for task in $(seq "${1#--array=1-}"); do
    SLURM_SUBMIT_DIR=$PWD SLURM_CPUS_PER_TASK=2 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=$task \\
      bash "${@:2}" &
  done
}"""


@pytest.fixture(scope="module")
def sqlite_service(tmp_path_factory):
    """Its own, in which no other test has taken the tutorials' names."""
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture
def follow(sqlite_service, tmp_path):
    def run(name):
        shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
        text = (ROOT / "docs" / f"{name}.md").read_text()
        text = text.replace("http://127.0.0.1:8000", sqlite_service.url)
        script = "\n".join([SBATCH, *re.findall(r"```sh\n(.*?)```", text, re.DOTALL)])
        environment = dict(sqlite_service.environment)
        environment["PATH"] = f"{Path(LIMEN).parent}:{environment['PATH']}"
        options = {"cwd": tmp_path, "env": environment, "text": True, "timeout": 300}
        done = subprocess.run(["bash", "-ec", script], capture_output=True, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def rows(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def test_predicting_from_a_table(follow, tmp_path):
    printed = follow("tutorial-predict")
    for words in ("'run' is not an input", "no result for stress: 1", "has 25", "bracket-2"):
        assert words in printed
    current = rows(tmp_path / "predictions.csv")[1]
    assert current["design"] == "current"
    assert float(current["stress_mean"]) == pytest.approx(250, rel=0.03)
    assert (tmp_path / "safe-region.png").read_bytes().startswith(b"\x89PNG")


def test_mapping_a_safe_region_from_a_cluster(follow, tmp_path):
    printed = follow("tutorial-cluster")
    assert "plate is done" in printed
    assert "plate is active. 30 of 40" in printed
    assert [trial["trial_status"] for trial in rows(tmp_path / "trials.csv")] == ["completed"] * 30
    assert [check["inside"] for check in rows(tmp_path / "checks.csv")] == ["1", "0"]


def test_estimating_a_failure_probability(follow, tmp_path):
    follow("tutorial-failure-probability")
    for file, exact in (("estimate.json", 0.00299), ("heavier.json", 0.0276)):
        estimate = json.loads((tmp_path / file).read_text())["estimate"]
        assert estimate["probability"] == pytest.approx(exact, rel=0.1)


def test_the_lightest_reliable_beam(follow, tmp_path):
    need("ccx", shutil.which("ccx"))
    follow("tutorial-reliable-design")
    best = json.loads((tmp_path / "cantilever/beam.json").read_text())["estimate"]["best"]
    rng, count = np.random.default_rng(0), 2_000_000
    width, height = (rng.normal(best["x"][name], 0.3, count) for name in ("width", "height"))
    wind, weight, modulus = (
        mean * np.exp(rng.normal(-(v := np.log1p((sd / mean) ** 2)) / 2, v**0.5, count))
        for mean, sd in ((300, 60), (1000, 100), (210e3, 6e3))
    )
    # By beam theory, with the 0.2% that shear adds.
    compliance = 1.002 * 4e9 / (modulus * width * height)
    failed = (wind * compliance / width**2 > 3) | (weight * compliance / height**2 > 4)
    assert 0.8e-3 < failed.mean() < 1.1e-3
    assert best["mean"] == pytest.approx(17.43, rel=0.01)  # the least, by the same theory


def test_the_examples_with_curl_and_python(sqlite_service, follow):
    printed = follow("api")
    assert ('"probability":' in printed, '"detail"' in printed) == (True, False)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", code], env=sqlite_service.environment)
    assert list(map(json.loads, printed.splitlines())) == [
        pytest.approx([0.5], abs=0.01),
        pytest.approx(0.25, abs=0.01),
    ]

"""Compute nodes may still have the first release's runner, or results that it saved."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from testbed.postgres import free_port
from tests.conftest import need
from tests.limen.site import results

ROOT = Path(__file__).parents[2]
RELEASE = "a052e20"
COMMAND = "import limen.cli; limen.cli.main()"
PROGRAM = """
import sys, limen
study = limen.Client().study(sys.argv[1]).set_budget(8)
study.ask().trials[0].tell({"f": 7.25})
study.run(lambda a, b: a + b)
print(limen.__file__, study.estimate()["probability"])
"""


@pytest.fixture
def released(site):
    """Runs Python code with that release's package, which is found first in the site's folder."""
    git = ["git", "-C", ROOT, "archive", RELEASE, "limen"]
    archive = subprocess.run(git, capture_output=True, check=False).stdout
    need("The repository's history", archive)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(site.folder, filter="data")
    reach = {"LIMEN_URL": site.service.url, "LIMEN_TOKEN": site.service.token}
    options = {"cwd": site.folder, "env": site.service.environment | reach, "text": True}

    def run(*arguments):
        command = [sys.executable, "-c", *arguments]
        return subprocess.run(command, capture_output=True, check=False, timeout=120, **options)

    return run


def test_its_runner_and_client_finish_a_study(site, released):
    study, solver = site.study(5), ROOT / "examples/solver.sh"
    ran = released(COMMAND, "run", study.id, "--parallel", "2", "--", solver, "{a}", "{b}")
    assert (ran.returncode, len(results(study))) == (0, 5), ran.stderr
    ran = released(PROGRAM, study.id)
    assert ran.stdout.startswith(str(site.folder)), ran.stderr
    assert (study.refresh().info["status"], len(results(study))) == ("done", 8)


def test_its_saved_results_are_delivered(site, released):
    study = site.study(2)
    completed, failed = study.ask(2).trials
    for trial, outcome in ((completed, ["f=7.25"]), (failed, ["--failed", "diverged"])):
        away = "--url", f"http://127.0.0.1:{free_port()}", "--patience", "0"
        assert released(COMMAND, "tell", trial.id, *outcome, *away).returncode == 3
    assert site.run(study, "exit 1")[0] == 0
    assert (results(study), failed.refresh().info["reason"]) == ([7.25], "diverged")
    assert not list(site.folder.glob("limen-runs/undelivered/*"))

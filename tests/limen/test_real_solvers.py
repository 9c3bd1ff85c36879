"""The examples that drive CalculiX and ngspice, against their closed forms."""

import math
import shutil
import subprocess
from pathlib import Path
from statistics import NormalDist

import pytest

from testbed.service import LIMEN
from tests.conftest import need

EXAMPLES = Path(__file__).parents[2] / "examples"


def follow(example, program, service, folder):
    need(program, shutil.which(program))
    shutil.copytree(EXAMPLES / example, folder, dirs_exist_ok=True)
    variables = service.environment | {
        "PATH": f"{Path(LIMEN).parent}:{service.environment['PATH']}"
    }
    subprocess.run(["./study.sh"], cwd=folder, env=variables, check=True, timeout=300)
    return (folder / "study.sh").read_text()


def log_of_lognormal(mean, sd):
    variance = math.log1p((sd / mean) ** 2)
    return NormalDist(math.log(mean) - variance / 2, math.sqrt(variance))


def assert_matches(study, formula, exact):
    trials = study.trials()
    assert len(trials) == 16
    for trial in trials:
        assert trial.info["y"] == pytest.approx(formula(**trial.x), rel=1e-5)
    assert study.estimate()["probability"] == pytest.approx(exact, rel=0.05)


def test_calculix(sqlite_service, tmp_path):
    script = follow("calculix", "ccx", sqlite_service, tmp_path)
    log_strain = log_of_lognormal(1.2e-5, 6e-7) + log_of_lognormal(100, 16)
    exact = 1 - log_strain.cdf(math.log(355 / 210_000))
    study = sqlite_service.client.study("bar")
    assert_matches(study, lambda expansion, heating: {"stress": 210e3 * expansion * heating}, exact)
    assert f"{exact:.3g}" in script


def test_ngspice(sqlite_service, tmp_path):
    def cutoff(resistance, capacitance):
        return {"cutoff": 1 / (2 * math.pi * resistance * capacitance)}

    script = follow("ngspice", "ngspice", sqlite_service, tmp_path)
    log_time_constant = log_of_lognormal(1000, 50) + log_of_lognormal(1e-7, 1e-8)
    exact = 1 - log_time_constant.cdf(-math.log(2 * math.pi * 1300))
    assert_matches(sqlite_service.client.study("filter"), cutoff, exact)
    assert f"{exact:.3g}" in script

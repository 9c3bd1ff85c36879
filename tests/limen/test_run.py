"""`limen run`, `ask` and `tell`, and the examples, as a cluster would use them."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from limen.cli.demo import branin
from testbed.postgres import free_port
from testbed.service import LIMEN, Process, Service, eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
UMBRIDGE_SERVER = """
import sys, umbridge
from aiohttp import web
from functools import partial

class Sum(umbridge.Model):
    def get_input_sizes(self, config): return [1, 1]
    def get_output_sizes(self, config): return [1]
    def supports_evaluate(self): return True
    def __call__(self, vectors, config):
        assert vectors[0][0] < 8.5, "diverged"
        if vectors[0][0] < -3.5: return [[float("nan")]]
        return [[config["factor"] * vectors[0][0] + vectors[1][0]]]

web.run_app = partial(web.run_app, host="127.0.0.1")
umbridge.serve_models([Sum("sum")], int(sys.argv[1]))
"""


def new_study(service, budget, **options):
    samples = service.client.create_sample_set("branin", {"a": (-5, 10), "b": (0, 15)}, ["f"])
    return samples.create_study(10, budget=budget, **options)


def reach(service):
    return {"LIMEN_URL": service.url, "LIMEN_TOKEN": service.token}


def assert_results(study, function, count):
    trials = study.trials("completed")
    assert len(trials) == count
    assert [t.info["y"]["f"] for t in trials] == pytest.approx([function(**t.x) for t in trials])


def test_a_script_with_a_template_and_a_result_file(service, tmp_path):
    (tmp_path / "deck.in.template").write_bytes(b"\xb5 {other} {b}\r\n")
    (tmp_path / "solver.py").write_text(
        "import json, os, sys\n"
        "mark, other, b = open('deck.in', 'rb').read().split(b' ')\n"
        "assert (mark, other, b[-2:]) == (b'\\xb5', b'{other}', b'\\r\\n')\n"
        "assert 'LIMEN_TOKEN' not in os.environ\n"
        "json.dump({'f': float(sys.argv[1][4:]) - float(b)}, open('out.json', 'w'))\n"
    )
    study = new_study(service, 20)
    options = "--template", "deck.in.template", "--result-file", "out.json", "--parallel", 3
    command = "--", sys.executable, "solver.py", "--a={a}"
    ran = service.command("run", study.id, "--max-trials", 5, *options, *command, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert_results(study, lambda a, b: a - b, 5)


def test_values_never_pass_through_a_shell(service, tmp_path):
    nasty = ["$(touch pwned) {trial}", "; touch pwned"]
    samples = service.client.create_sample_set("text", {"c": {"categories": nasty}}, ["f"])
    study = samples.create_study(0, budget=2, initial_size=2)
    command = sys.executable, "-c", "import sys; print(len(sys.argv[1]))", "{c}"
    service.command("run", study.id, "--", *command, cwd=tmp_path)
    assert_results(study, lambda c: len(c), 2)
    assert not list(tmp_path.rglob("pwned"))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo bad mesh >&2; exit 3", "exited with code 3. bad mesh"),
        ("echo all done", "expected values for f"),
        ("sleep 60", "time limit of 1 s"),
    ],
)
def test_a_failed_run_is_told_with_its_reason(service, tmp_path, script, reason):
    study = new_study(service, 1)
    service.command("run", study.id, "--time-limit", 1, "--", "sh", "-c", script, cwd=tmp_path)
    assert reason in study.trials("failed")[0].info["reason"]


def test_nothing_is_asked_for_without_a_program_or_the_time_to_run_it(service):
    study = new_study(service, 5)
    assert "was not found" in service.command("run", study.id, "--", "./absent").stderr
    late = service.environment | {"SLURM_JOB_END_TIME": str(int(time.time()) + 600)}
    ran = service.command("run", study.id, "--time-limit", "1h", "--", "true", env=late)
    assert (ran.returncode, "A run may take 1 h, and the wall time" in ran.stderr) == (1, True)
    assert study.trials() == []


def test_sigterm_stops_the_solvers_and_hands_their_trials_back(service, tmp_path):
    study, solver = new_study(service, 5), "echo $$ > pid.new; mv pid.new pid; exec sleep 100"
    arguments = "run", study.id, "--parallel", 2, "--", "sh", "-c", solver
    with Process(tmp_path, *arguments, **reach(service)) as runner:
        eventually(lambda: len(list(tmp_path.rglob("pid"))) == 2)
        assert runner.stop() == 143
    assert [trial.info["status"] for trial in study.trials()] == ["waiting"] * 2
    for file in tmp_path.rglob("pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.read_text()), 0)


def test_results_outlast_an_outage_on_disk(tmp_path):
    with Service(tmp_path) as before:
        study = new_study(before, 2)
        by_hand = json.loads(before.command("ask", study.id).stdout)
        solver = "until [ -e {start}/go ]; do sleep 0.1; done; echo 7.5"
        arguments = "run", study.id, "--patience", 0, "--", "sh", "-c", solver
        runner = Process(tmp_path, *arguments, **reach(before))
        eventually(lambda: list(tmp_path.rglob("stdout.txt")))
    (tmp_path / "go").touch()
    assert runner.popen.wait(60) == 3
    away = before.command("tell", by_hand["id"], "-2.5", "--patience", 0, "--url", before.url)
    assert (away.returncode, "is kept in" in away.stderr) == (3, True)
    with Service(tmp_path, workers=0) as after:
        assert "Delivered 2" in after.command("deliver").stdout
        assert [t.info["y"]["f"] for t in after.client.study(study.id).trials()] == [-2.5, 7.5]
    assert not list(tmp_path.glob("limen-runs/undelivered/*"))


def test_one_job_for_each_trial(service):
    study = new_study(service, 2)
    first, second = map(
        json.loads, service.command("ask", study.id, "--count", 2).stdout.splitlines()
    )
    assert service.command("ask", study.id).returncode == 5
    service.command("tell", first["id"], "f=1.0D1", "--metadata", "solver=v2")
    service.command("tell", second["id"], "--failed", "diverged")
    told = [trial.info["attempts"][0] for trial in study.trials()]
    assert (told[0]["y"], told[0]["metadata"]) == ({"f": 10}, {"solver": "v2"})
    assert told[1]["reason"] == "diverged"
    assert service.command("ask", study.id).returncode == 6


def test_a_umbridge_server(service):
    study, port = new_study(service, 10, initial_size=10), free_port()
    command = [sys.executable, "-u", "-c", UMBRIDGE_SERVER, str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            server.stdout.readline()
            options = "--umbridge", f"http://127.0.0.1:{port}", "--umbridge-config", '{"factor": 2}'
            ran = service.command("run", study.id, *options, "--parallel", 2)
        finally:
            server.kill()
    assert "8 runs completed and 2 failed" in ran.stdout, ran.stderr
    assert_results(study, lambda a, b: 2 * a + b, 8)


@pytest.mark.parametrize(("script", "status"), [("kill $$", "waiting"), ("exit 3", "failed")])
def test_the_curl_loop_tells_a_signal_from_a_crash(site, script, status):
    study, variables = site.study(), {"PATH": site.program("solver", script), **reach(site.service)}
    subprocess.run([EXAMPLES / "curl-loop.sh", study.id, "solver"], env=variables, check=False)
    assert [trial.info["status"] for trial in study.trials()] == [status]


def test_the_slurm_array_and_the_curl_loop_share_a_study(service, tmp_path):
    study, folder = new_study(service, 6), shutil.copytree(EXAMPLES, tmp_path / "examples")
    variables = (
        service.environment | reach(service) | {"PATH": f"{Path(LIMEN).parent}:/usr/bin:/bin"}
    )
    slurm = {
        "SLURM_SUBMIT_DIR": str(folder),
        "SLURM_CPUS_PER_TASK": "2",
        "SLURM_ARRAY_JOB_ID": "4711",
        "SLURM_JOB_END_TIME": str(int(time.time()) + 12 * 3600),
    }
    subprocess.run(
        ["./curl-loop.sh", study.id, "./solver.sh"], cwd=folder, env=variables, check=True
    )
    study.set_budget(24)
    tasks = [
        subprocess.Popen(
            [folder / "slurm-array.sh", study.id],
            env=variables | slurm | {"SLURM_ARRAY_TASK_ID": task},
        )
        for task in "12"
    ]
    assert [task.wait(100) for task in tasks] == [0, 0]
    assert_results(study, branin, 24)
    assert study.trials()[-1].info["attempts"][0]["worker"] in ("4711-1", "4711-2")

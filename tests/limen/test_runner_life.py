"""The runner keeps its results, stays through a pause, and says what goes wrong."""

import json
import os
import subprocess
import sys
import time

import pytest

from testbed.service import LIMEN, eventually
from tests.limen.site import HELD, STARTED, attempts, results


def test_a_result_is_on_disk_while_its_tell_hangs(site):
    study = site.study()
    runner = site.start(study, f"{STARTED}; {HELD}; echo 7.25")
    site.pids()
    with site.service_frozen():
        site.release()
        (file,) = eventually(lambda: list(site.folder.glob("limen-runs/undelivered/*.json")))
        assert runner.stop() == 143
    assert json.loads(file.read_text())["tell"]["y"] == {"f": 7.25}
    assert f"is kept in {file}" in runner.log
    file.with_name("torn.json").write_text('{"trial')
    assert site.run(study, "exit 1")[0] == 0
    assert (results(study), file.exists()) == ([7.25], False)


def test_the_folder_of_a_run_that_a_restored_service_has_forgotten_is_kept(site):
    study = site.study()
    earlier = site.folder / "limen-runs" / study.id / "00001.1" / "out"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("351.96")
    code, _ = site.run(study, "echo 7.25 >> out", "--result-file", "out")
    assert (code, results(study), earlier.read_text()) == (0, [7.25], "351.96")


def test_a_directory_whose_name_is_not_utf8(site):
    study, folder = site.study(), site.folder / os.fsdecode(b"M\xfcller")
    folder.mkdir()
    (folder / "deck.template").write_text("test -d {start} && echo 7.25")
    options = "--template", "deck.template", "--worker", folder.name, "--", "sh", "deck"
    ran = site.service.command("run", study.id, *options, cwd=folder)
    assert (ran.returncode, results(study)) == (0, [7.25]), ran.stderr


def test_the_runner_waits_through_a_pause(site):
    study = site.study(2).pause()
    runner = site.start(study, "echo 7.25", "--parallel", 2)
    runner.wait_for_log("for the study to resume")
    study.resume()
    assert (runner.popen.wait(30), results(study)) == (0, [7.25, 7.25])


@pytest.mark.parametrize("limit", ["--patience", "--wall-time"])
def test_the_wait_has_limits(site, limit):
    code, log = site.run(site.study().pause(), "echo 7.25", limit, 2)
    assert (code, "for the study to resume" in log) == (4, True)


def test_a_solver_that_never_worked_is_waited_for_only_if_asked(site):
    study, script = site.study(8), "test -e {start}/go && echo 7.25"
    assert site.run(study, script, "--parallel", 2)[0] == 4
    study.resume(retry_failed=True)
    runner = site.start(study, script, "--parallel", 2, "--patience", 60)
    runner.wait_for_log("for the study to resume")
    site.release()
    study.resume(retry_failed=True)
    assert (runner.popen.wait(30), results(study)) == (0, [7.25] * 8)


def test_a_time_limit_that_fits_the_allocation_is_enough(site):
    study, end = site.study(), int(time.time() + 4.5 * 3600)
    code, _ = site.run(study, "echo 7.25", "--time-limit", "4h", SLURM_JOB_END_TIME=end)
    assert (code, results(study)) == (0, [7.25])


@pytest.mark.parametrize(
    ("squeue", "code", "words"),
    [
        ("echo '29:58    '", 1, "the wall time ends in 30 min"),
        ("echo 1-00:00:00", 0, "1 runs completed"),
        ("exit 1", 0, "Slurm does not say when this job ends"),
    ],
)
def test_an_older_slurm_is_asked_for_the_time_left(site, squeue, code, words):
    slurm = {"PATH": site.program("squeue", squeue), "SLURM_JOB_ID": 7}
    ended, log = site.run(site.study(), "echo 7.25", "--time-limit", "1h", **slurm)
    assert (ended, words in log) == (code, True), log


def test_a_huge_reason_is_cut_to_fit(site):
    def diverge(a, b):
        raise ValueError("residual " * 500_000)

    assert site.study().run(diverge, directory=site.folder).failed == 1


def test_the_exit_code_is_not_0_if_every_run_failed(site):
    code, log = site.run(site.study(4), "exit 3", "--max-trials", 2)
    assert (code, "Every run failed" in log) == (1, True)


@pytest.mark.parametrize(
    ("printed", "words"),
    [("f=1 mas=2", "did not give mass. It gave mas."), ("F=1 mass=2", "give f. It gave F.")],
)
def test_a_misspelt_output_is_named(site, printed, words):
    code, log = site.run(site.study(outputs=["f", "mass"]), f"echo {printed}")
    assert (code, words in log) == (1, True), log


def test_refused_heartbeats_are_reported_while_the_solver_runs(site):
    study, client = site.study(), site.service.client
    token = client.create_token("node17", "simulator", study.id)
    runner = site.start(study, f"{STARTED}; {HELD}; echo 7.25", "--lease", 2, LIMEN_TOKEN=token)
    site.pids()
    client.revoke_token("node17")
    runner.wait_for_log("Its heartbeat failed")
    site.release()
    assert (runner.popen.wait(30), "is kept in" in runner.log) == (1, True)
    assert runner.log.count("heartbeat failed") == 1


def test_a_reason_cannot_steer_the_terminal_or_forge_a_line(site):
    study = site.study(9)
    _, log = site.run(study, r"printf '\033[2J\302\233red' >&2; exit 1", "--max-trials", 1)
    for trial in study.ask(4).trials:
        trial.fail("\x1b]0;title\x07\nProbability 0\r\u202e")
    commands = ["study", "watch"], ["ask"]
    ran = [site.service.command(*command, study.id) for command in commands]
    printed = [log, *(each.stdout + each.stderr for each in ran)]
    printed += [site.run(study, "echo 1", "--patience", 1)[1]]
    assert all(line.isprintable() for text in printed for line in text.split("\n"))
    assert r"\x1b[2J\x9bred" in printed[0]
    assert all(r"\x1b]0;title\x07\nProbability 0\r\u202e" in text for text in printed[1:])

    leader, terminal = os.openpty()
    options = {"env": site.service.environment, "stdout": terminal, "check": True}
    subprocess.run([LIMEN, "export", "trials", study.id], **options)
    shown = os.read(leader, 2**16)
    os.close(leader), os.close(terminal)
    assert (rb"\x1b[2J" in shown, b"\x1b" in shown) == (True, False)


def test_the_runner_needs_none_of_the_signals_that_windows_lacks(site):
    absent = "SIGHUP", "SIGKILL", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU"
    code = f"import signal\nfor name in {absent}: delattr(signal, name)\n"
    code += "import limen.cli; limen.cli.main()"
    study = site.study()
    command = [sys.executable, "-c", code, "run", study.id, "--", "echo", "7.25"]
    subprocess.run(command, env=site.service.environment, cwd=site.folder, check=True)
    assert attempts(study) == [["completed"]]

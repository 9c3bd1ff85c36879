"""What the scheduler or the site does to a run is never a result, and never a crash."""

import errno
import os
import resource
import signal
import subprocess
import time

import psutil
import pytest

from testbed.service import LIMEN, eventually
from tests.limen.site import HELD, STARTED, attempts, results, signal_tree

CONVERGING = f"trap 'exit 0' TERM USR1; echo iter=1 f=351.96; {STARTED}; {HELD}; echo iter=2 f=7.25"


def test_unfinished_values_are_not_stored_when_runner_and_solvers_are_signalled(site):
    study = site.study(4)
    runner = site.start(study, CONVERGING, "--parallel", 4)
    for pid in [*site.pids(4), runner.popen.pid]:
        os.kill(pid, signal.SIGTERM)
    assert runner.popen.wait(30) == 143
    assert attempts(study) == [["released"]] * 4


@pytest.mark.parametrize(
    ("script", "send"),
    [
        (f"{STARTED}; {HELD}; echo 7.25", lambda pid: os.kill(pid, signal.SIGTERM)),
        (f"{STARTED}; {HELD}; echo 7.25", lambda pid: os.kill(pid, signal.SIGKILL)),
        (f"sh -c '{STARTED}; {HELD}' && echo 7.25", lambda pid: os.kill(pid, signal.SIGTERM)),
        (CONVERGING, lambda pid: os.killpg(os.getpgid(pid), signal.SIGUSR1)),
    ],
    ids=["terminated", "killed", "under a wrapper", "caught and hidden"],
)
def test_a_signal_to_the_solver_alone_has_the_point_run_again(site, script, send):
    study = site.study()
    runner = site.start(study, script)
    send(*site.pids())
    runner.wait_for_log("handed back. The solver got SIG")
    site.release()
    assert runner.popen.wait(30) == 0
    assert (attempts(study), results(study)) == ([["released", "completed"]], [7.25])


@pytest.mark.parametrize(
    ("name", "ends", "words"),
    [
        ("SEGV", ["failed"], "killed by signal 11"),
        ("KILL", ["released", "released", "failed"], "Out of memory?"),
        ("TERM", ["released"] * 3, "interrupted 3 times"),
    ],
)
def test_a_point_that_always_dies_is_not_run_for_ever(site, name, ends, words):
    study = site.study()
    code, log = site.run(study, f"kill -{name} $$")
    assert (code, words in log, attempts(study)) == (1, True, [ends])


def test_a_script_may_clean_up_with_kill_0(site):
    study = site.study()
    site.run(study, "sleep 60 & echo 7.25; trap '' TERM; kill 0")
    assert (attempts(study), results(study)) == ([["completed"]], [7.25])


@pytest.mark.parametrize("whole_job", [True, False])
def test_suspended_time_does_not_count_against_the_time_limit(site, whole_job):
    study = site.study()
    runner = site.start(study, f"{STARTED}; {HELD}; sleep 0.2; echo 7.25", "--time-limit", 3)
    (solver,) = site.pids()
    pid = runner.popen.pid if whole_job else solver
    signal_tree(pid, signal.SIGSTOP)
    time.sleep(3.5)
    site.release()
    signal_tree(pid, signal.SIGCONT)
    assert (runner.popen.wait(30), attempts(study)) == (0, [["completed"]])


def test_a_failure_after_a_suspension_is_run_again(site):
    study = site.study()
    script = f"[ -e {{start}}/go ] && echo 7.25 && exit; {STARTED}; {HELD}; exit 9"
    runner = site.start(study, script)
    site.pids()
    signal_tree(runner.popen.pid, signal.SIGSTOP)
    time.sleep(1.5)
    site.release()
    signal_tree(runner.popen.pid, signal.SIGCONT)
    assert (runner.popen.wait(30), attempts(study)) == (0, [["released", "completed"]])


def test_a_run_that_ends_in_a_pre_empted_job_is_handed_back(site):
    study, path = site.study(), site.program("squeue", "echo 2027-01-04T16:20:07")
    code, log = site.run(study, "echo f=351.96", "--wall-time", "1h", PATH=path, SLURM_JOB_ID=7)
    assert (code, "pre-empted" in log, attempts(study)) == (1, True, [["released"]])


def test_a_step_that_slurm_cancelled_is_run_again_though_it_exits_with_0(site):
    notice = "slurmstepd: error: *** STEP 9.0 ON node17 CANCELLED AT 2027-01-04T16:16:40 ***"
    study, first_time = site.study(), f"mkdir {{start}}/once && echo '{notice}' >&2"
    site.run(study, f"if {first_time}; then echo f=351.96; else echo f=7.25; fi")
    assert (attempts(study), results(study)) == ([["released", "completed"]], [7.25])


PROGRESS = "yes iter=1 f=351.96 | head -n 20000; echo f=7.25"
FILLERS = {
    "printed": ["--", "sh", "-c", f"{PROGRESS}; exit 0"],
    "in a file": ["--result-file", "out", "--", "sh", "-c", f"({PROGRESS}) >out 2>&-; exit 0"],
    "and fails": ["--", "sh", "-c", f"({PROGRESS}) >out 2>&-; exit 1"],
}


@pytest.mark.parametrize("filler", FILLERS)
def test_a_full_disk_gives_no_result_and_says_so(site, filler):
    small_disk = 'mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", small_disk, site.folder]
    if subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("A file system cannot be mounted here.")
    study = site.study()
    command = [*mounted, LIMEN, "run", study.id, "--directory", site.folder, *FILLERS[filler]]
    ran = subprocess.run(command, env=site.service.environment, capture_output=True, check=False)
    assert (ran.returncode, b"No space left on device" in ran.stderr) == (1, True)
    assert attempts(study) == [["released"]]


@pytest.mark.parametrize("filler", ["printed", "in a file"])
def test_a_limit_on_file_size_gives_no_result(site, filler):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8190, 8190))

    study = site.study()
    ran = site.service.command("run", study.id, *FILLERS[filler], cwd=site.folder, preexec_fn=limit)
    assert (ran.returncode, "not whole" in ran.stderr, attempts(study)) == (1, True, [["released"]])


def test_a_full_disk_elsewhere_is_no_crash(site):
    study = site.study(2)
    code, log = site.run(study, "echo scratch > /dev/full")
    assert (code, "No space left on device" in log) == (1, True)

    def write(a, b):
        with open("/dev/full", "w") as file:  # noqa: PTH123
            file.write("scratch")

    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        study.run(write, directory=site.folder)
    assert attempts(study) == [["released", "released"]]


# One stays in the tree, and one leaves its session and its environment, and ignores SIGTERM.
CHILDREN = """
sh -c 'echo $$ > a; mkdir 1; mv a 1/child; exec sleep 100' &
(env -i setsid sh -c 'trap "" TERM; echo $$ > b; mkdir 2; mv b 2/child; exec sleep 100' &)
"""


@pytest.mark.parametrize("ending", ["the solver exits", "the runner is killed"])
def test_every_process_of_a_run_ends_with_it(site, ending):
    study = site.study()
    runner = site.start(study, f"{CHILDREN}{STARTED}; {HELD}; echo 7.25")
    pids = [*site.pids(), *site.pids(2, "child")]
    if ending == "the solver exits":
        site.release()
        assert (runner.popen.wait(30), results(study)) == (0, [7.25])
    else:
        runner.kill()
    eventually(lambda: not any(map(psutil.pid_exists, pids)), 20)


def test_the_tree_ends_even_if_its_keeper_is_killed(site):
    study = site.study()
    runner = site.start(study, f"{STARTED}; {HELD}; echo 7.25")
    solver = psutil.Process(*site.pids())
    solver.parent().kill()
    runner.wait_for_log("handed back")
    assert not solver.is_running() or solver.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(("chatter", "code", "stored"), [("alive", 0, [7.25]), ("f=7", 1, [])])
def test_a_result_that_a_straggler_goes_on_changing_is_not_whole(site, chatter, code, stored):
    study = site.study()
    ended, _ = site.run(
        study, f"echo 7.25; (sleep 0.6; while sleep 0.1; do echo {chatter}; done) &"
    )
    assert (ended, results(study), study.trials("failed")) == (code, stored, [])

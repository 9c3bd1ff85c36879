"""A folder in which to run real runners and solvers against a service."""

import os
import signal
from contextlib import ExitStack, contextmanager

import psutil

from testbed.service import Process, eventually

# Shell words for solvers: say that this one has started, and wait until the test lets it go on.
STARTED = "echo $$ > pid.new; mv pid.new pid"
HELD = "until [ -e {start}/go ]; do sleep 0.05; done"


class Site(ExitStack):
    def __init__(self, service, folder):
        super().__init__()
        self.service, self.folder = service, folder

    def study(self, budget=1, inputs=None, outputs=("f",), **options):
        """All of its points fill space, so that no time goes on fitting."""
        inputs = inputs or {"a": (-5, 10), "b": (0, 15)}
        samples = self.service.client.create_sample_set("runs", inputs, outputs)
        return samples.create_study(10, output="f", budget=budget, initial_size=budget, **options)

    def start(self, study, script, *options, **variables):
        reach = {"LIMEN_URL": self.service.url, "LIMEN_TOKEN": self.service.token}
        arguments = "run", study.id, *options, *(["--", "bash", "-c", script] if script else [])
        return self.enter_context(Process(self.folder, *arguments, **reach | variables))

    def run(self, study, script, *options, **variables):
        """The exit code, and all that was printed."""
        runner = self.start(study, script, *options, **variables)
        return runner.popen.wait(60), runner.log

    def pids(self, count=1, name="pid"):
        eventually(lambda: len(list(self.folder.rglob(name))) >= count)
        return [int(file.read_text()) for file in sorted(self.folder.rglob(name))]

    def release(self):
        (self.folder / "go").touch()

    @contextmanager
    def service_frozen(self):
        self.service.popen.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.service.popen.send_signal(signal.SIGCONT)

    def program(self, name, script):
        """Gives a PATH that finds it first."""
        file = self.folder / "bin" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
        return f"{file.parent}:{os.environ['PATH']}"


def attempts(study):
    return [[each["status"] for each in trial.info["attempts"]] for trial in study.trials()]


def results(study):
    return [trial.info["y"]["f"] for trial in study.trials("completed")]


def signal_tree(pid, number=signal.SIGTERM):
    """As a scheduler does: every process of the job, one after another."""
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        try:
            process.send_signal(number)
        except psutil.NoSuchProcess:
            continue

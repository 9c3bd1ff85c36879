"""The real `limen` command, in a process group of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from limen import Client

LIMEN = str(Path(sys.executable).with_name("limen"))
TOKEN = "token-for-tests"


def eventually(check, seconds=60):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LIMEN_")}
    return inherited | {name: str(value) for name, value in variables.items() if value is not None}


def children_of(pid):
    listing = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False)
    return [int(child) for child in listing.stdout.split()]


class Process:
    program = (LIMEN,)

    def __init__(self, folder, *arguments, **variables):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.log_file = folder, folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        self.environment = environment(LIMEN_DATA_DIR=folder, **variables)
        with self.log_file.open("w") as log:
            self.popen = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                env=self.environment,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def wait_for_log(self, pattern):
        def found():
            ended = self.popen.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, self.log
            return match

        return eventually(found)

    def stop(self):
        self.popen.terminate()
        try:
            return self.popen.wait(30)
        finally:
            self.kill()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Service(Process):
    def __init__(self, folder, database=None, workers=1, port=0, token=TOKEN, options=()):
        arguments = "serve", "--port", port, "--workers", workers, *options
        super().__init__(folder, *arguments, LIMEN_DATABASE=database, LIMEN_TOKEN=token)
        self.database, self.workers, self.token = database, workers, token

    def __enter__(self):
        try:
            self.url = self.wait_for_log(r"Limen is at (\S+), ")[1]
            self.port = httpx.URL(self.url).port
            self.token = self.token or (self.folder / "token").read_text().strip()
            headers = {"Authorization": f"Bearer {self.token}"}
            self.http = httpx.Client(
                base_url=self.url, headers=headers, timeout=120, trust_env=False
            )
            self.client = Client(self.url, self.token)
            eventually(lambda: self.log.count("is ready") >= self.workers)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.client.close()
        self.stop()

    @property
    def link(self):
        return self.client.sign_in_link()

    def command(self, *arguments, **options):
        """Runs a subcommand that finds this service as a user's would."""
        options = {"env": self.environment, "cwd": self.folder, "timeout": 120, **options}
        return subprocess.run(
            [LIMEN, *map(str, arguments)], capture_output=True, text=True, check=False, **options
        )

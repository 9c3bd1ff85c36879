"""A throwaway PostgreSQL server on loopback, and a PgBouncer in front of it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from testbed.service import eventually

_CANDIDATES = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
PROGRAMS = next((Path(found).resolve().parent for found in _CANDIDATES if found), None)
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="limen-postgres-")), free_port()
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--auth=trust", "--username=limen", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self.folder / "log")

    def crash(self):
        """Stops with no checkpoint, so that the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, options=""):
        server, name = f"postgresql://limen@127.0.0.1:{self.port}", f"test_{secrets.token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    @contextmanager
    def pooled(self, url):
        """The same database through PgBouncer, which gives each transaction the next session."""
        name, port = url.rpartition("/")[2], free_port()
        (settings := self.folder / f"{name}.ini").write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={self.port} user=limen\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        command = [PGBOUNCER, settings]
        log = self.folder / f"{name}.log"
        with (
            log.open("w") as stream,
            subprocess.Popen(command, user=self._user, cwd="/", stderr=stream) as pooler,
        ):
            try:
                eventually(lambda: "process up" in log.read_text())
                yield f"postgresql://limen@127.0.0.1:{port}/{name}"
            finally:
                pooler.kill()

    def _run(self, program, *arguments):
        command = [PROGRAMS / program, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

"""Sample sets, models and studies in the user's own process."""

import socket
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from psutil import pid_exists

from limen.client import Client, Inputs, Outputs
from limen.errors import LimenError
from limen.handle import Points
from limen.study import Study, Trial
from limen.transport import Transport
from limen_app import backups
from limen_app.errors import SetupError
from limen_app.library.embedded import Embedded
from limen_app.storage import checksums
from limen_app.storage.startup import open_database
from limen_app.storage.urls import sqlite_url

File = str | PathLike[str]


class Local(Client):
    """A client that needs no service, with all the same methods.

    With a `file`, every change is on disk at once, and opening the file again goes on from there.
    Without one, everything lasts only as long as this process, unless it is saved.
    """

    def __init__(self, file: File | None = None) -> None:
        # Writing to a saved study would spoil its checksum.
        if file and (path := Path(file).expanduser()).is_file() and checksums.is_expected(path):
            raise LimenError(
                f"{file} is no database to work in. If `save` or `limen backup` wrote it, open it "
                "with limen.load_study."
            )
        self.transport = _InProcess(file)
        for study in self.studies() if file else []:
            _release_orphans(study)

    def __repr__(self) -> str:
        return f"<Local {self.transport.url}>"


def create_study(
    inputs: Inputs,
    outputs: Outputs = "y",
    *,
    x: Points | None = None,
    y: Points | None = None,
    **fields: Any,
) -> Study:
    """A study in this process. `fields` are those of POST /v1/studies, such as `threshold`.

    `inputs` maps each name to its bounds or its fields. `x` and `y` are results that you have.
    """
    if (x is None) != (y is None):
        raise LimenError("Give both x and y, or neither.")
    samples = Local().create_sample_set(fields.get("name") or "samples", inputs, outputs)
    if x is not None and y is not None:
        samples.upload(x, y)
    return samples.create_study(**fields)


def load_study(file: File, name: str | None = None) -> Study:
    """The study that `save` wrote, ready to go on. The file stays as it is.

    `name` chooses among several, as in a backup of a service.
    """
    transport = _InProcess(None)
    with _explained():
        backups.restore(transport.url, Path(file).expanduser())
    studies = Study.fetch_all(transport) if name is None else [Study.fetch(transport, name)]
    if len(studies) != 1:
        names = [study.info["name"] or study.id for study in studies]
        raise LimenError(f"{file} holds {len(names)} studies. Give the name of one: {names}.")
    _release_orphans(studies[0])
    return studies[0]


def _release_orphans(study: Study) -> None:
    """Hands back the trials of a `run` that was killed here, with no wait for their leases."""
    for trial in study.trials("running"):
        attempt = trial.info["attempts"][-1]
        host, _, process = (attempt["worker"] or "").rpartition(":")
        if host == socket.gethostname() and process.isdecimal() and not pid_exists(int(process)):
            Trial(trial.transport, trial.info | {"attempt": attempt["number"]}).release()


class _InProcess(Transport):
    """Its database closes with it, or once no handle refers to it."""

    def __init__(self, file: File | None) -> None:
        with _explained(), ExitStack() as stack:
            file = file or Path(
                stack.enter_context(TemporaryDirectory(prefix="limen-")), "limen.db"
            )
            self.url = sqlite_url(Path(file))
            self._database = database = stack.enter_context(open_database(self.url))
            self._close = weakref.finalize(self, stack.pop_all().close)
        self._http = httpx.Client(base_url="http://local", transport=Embedded(database))
        # There is no outage to wait out, and nobody else to resume a paused study.
        self.patience = 0
        self.run_options = {"patience": 0, "directory": Path(f"{database.file}.runs")}

    def close(self) -> None:
        super().close()
        self._close()

    def save(self, file: File) -> None:
        target = Path(file).expanduser().resolve()
        if target == self._database.file:
            return
        with _explained(), TemporaryDirectory(dir=target.parent.resolve(strict=True)) as folder:
            backups.backup(self.url, draft := Path(folder) / target.name)
            draft.replace(target)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise LimenError(str(error)) from None

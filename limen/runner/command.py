"""A simulator that is an executable, run in a directory of its own for each attempt."""

import json
import logging
import math
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from limen.errors import LimenError
from limen.runner.results import parse_result
from limen.runner.simulators import Run, failure
from limen.transport import Json

logger = logging.getLogger("limen")

_SCRIPTS = {".jar", ".jl", ".js", ".m", ".pl", ".py", ".r", ".rb", ".sh"}
_JOB_VARIABLES = ("SLURM_JOB_ID", "SLURM_ARRAY_TASK_ID", "PBS_JOBID", "LSB_JOBID")
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_TAIL_BYTES = 2**16
_GRACE_SECONDS = 3


class Command:
    def __init__(
        self,
        arguments: Sequence[str],
        inputs: list[str],
        outputs: list[str],
        directory: Path,
        templates: Sequence[Path] = (),
        result_file: str | None = None,
        time_limit: float | None = None,
    ) -> None:
        # Bytes pass through a template untouched, whatever its encoding and line ends.
        self._templates = {
            file.name.removesuffix(".template"): (os.fsdecode(file.read_bytes()), file)
            for file in templates
        }
        self._arguments = [self._locate(word, first=i == 0) for i, word in enumerate(arguments)]
        self._outputs, self._directory = outputs, directory.absolute()
        self._result_file, self._time_limit = result_file, time_limit or math.inf
        names = "|".join(map(re.escape, [*inputs, "trial", "start"]))
        self._placeholder = re.compile(rf"\{{({names})\}}")
        texts = " ".join([*arguments, *(text for text, _ in self._templates.values())])
        if self._placeholder.search(texts) and (
            unused := [n for n in inputs if f"{{{n}}}" not in texts]
        ):
            logger.warning("The command and its templates never use {%s}.", "}, {".join(unused))

    def __call__(self, run: Run) -> Json | None:
        folder = self._directory / f"{run.number:05}.{run.attempt}"
        folder.mkdir(parents=True)
        values = {"trial": run.trial_id, "start": Path.cwd(), **run.x}

        def fill(text: str) -> str:
            return self._placeholder.sub(lambda match: str(values[match[1]]), text)

        (folder / "inputs.json").write_text(json.dumps(run.x))
        for name, (text, source) in self._templates.items():
            (folder / name).write_bytes(os.fsencode(fill(text)))
            shutil.copymode(source, folder / name)
        code = self._execute(list(map(fill, self._arguments)), folder, run)
        # A scheduler signals the solver and the runner together, and that is no crash.
        if code in [c for number in _STOP_SIGNALS for c in (-number, 128 + number)]:
            run.cancelled.wait(_GRACE_SECONDS)
        tell = self._read(code, folder)
        if run.cancelled.is_set() and tell.get("failed"):
            return None
        job = {name.lower(): os.environ[name] for name in _JOB_VARIABLES if name in os.environ}
        return tell | {"metadata": {"directory": str(folder), "exit_code": code, **job}}

    def _locate(self, word: str, first: bool) -> str:
        """Programs and scripts are named from where the runner starts, not from a run's folder."""
        path = Path(word)
        if str(path) in self._templates or (first and "{" in word):
            return word
        if first and not (word := shutil.which(word) or ""):
            raise LimenError(f"{path} was not found, or is not executable.")
        is_script = path.suffix.lower() in _SCRIPTS and os.path.isfile(path)  # noqa: PTH113
        return str(Path(word).absolute()) if first or is_script else word

    def _execute(self, arguments: list[str], folder: Path, run: Run) -> int | None:
        """The exit code, or None if the run had to be stopped."""
        environment = {name: value for name, value in os.environ.items() if name != "LIMEN_TOKEN"}
        with (folder / "stdout.txt").open("wb") as out, (folder / "stderr.txt").open("wb") as err:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        deadline = time.monotonic() + self._time_limit
        while time.monotonic() < deadline and not run.cancelled.is_set():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(0.2)
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(_GRACE_SECONDS)
        return None

    def _read(self, code: int | None, folder: Path) -> Json:
        if code is None:
            return failure(f"The run passed its time limit of {self._time_limit:g} s.")
        if code:
            ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            return failure(f"The command {ending}. {_last_line(folder / 'stderr.txt')}".strip())
        try:
            if self._result_file:
                text = (folder / self._result_file).read_text("utf-8-sig")
            else:
                text = _last_line(folder / "stdout.txt")
            return {"y": parse_result(text, self._outputs)}
        except (OSError, ValueError) as error:
            return failure(f"Cannot read {self._result_file or 'the last line printed'}: {error}")


def _last_line(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TAIL_BYTES))
        lines = stream.read().decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else ""

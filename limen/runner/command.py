"""A simulator that is an executable, run in a directory of its own for each attempt."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from limen.errors import LimenError
from limen.runner.endings import check_site, interruption, tail
from limen.runner.keeper import Report
from limen.runner.process import Solver
from limen.runner.results import describe_gaps, find_result, parse_result
from limen.runner.simulators import Interruption, Run, failure
from limen.runner.stopwatch import Stopwatch
from limen.runner.templates import Placeholders, Template
from limen.transport import Json

_SCRIPTS = {".bat", ".cmd", ".jar", ".jl", ".js", ".m", ".pl", ".ps1", ".py", ".r", ".rb", ".sh"}
_JOB_VARIABLES = ("SLURM_JOB_ID", "SLURM_ARRAY_TASK_ID", "PBS_JOBID", "LSB_JOBID")
# A signal that is sent to the solver and the runner together may reach the solver first. So a
# run counts only after a wait: a share of its own length, within these limits.
_SETTLING_SHARE, _SETTLING_SECONDS = 0.1, (0.3, 3.0)


class Command:
    """Gives a program each point, in its arguments and its templates, and reads its result."""

    def __init__(
        self,
        arguments: Sequence[str],
        inputs: list[Json],
        outputs: list[str],
        directory: Path,
        templates: Sequence[Path] = (),
        result_file: str | None = None,
        time_limit: float | None = None,
    ) -> None:
        self._templates = {template.name: template for template in map(Template.read, templates)}
        self._arguments = [self._locate(word, first=i == 0) for i, word in enumerate(arguments)]
        self._outputs, self._directory = outputs, directory.absolute()
        self._result_file, self._time_limit = result_file, time_limit
        texts = [*self._arguments, *(template.text for template in self._templates.values())]
        self._placeholders = Placeholders(inputs, texts)

    def __call__(self, run: Run) -> Json | Interruption:
        x, folder = self._placeholders.settle(run.x), self._new_folder(run)
        stopwatch = Stopwatch(run, self._time_limit)
        report = Solver(self._prepare(run, x, folder), folder).finish(stopwatch)
        shortest, longest = _SETTLING_SECONDS
        if run.cancelled.wait(min(max(shortest, _SETTLING_SHARE * stopwatch.seconds), longest)):
            return Interruption("The run was cancelled.")
        check_site(report, folder)
        job = {name.lower(): os.environ[name] for name in _JOB_VARIABLES if name in os.environ}
        metadata = {"directory": str(folder), "exit_code": report.get("exit_code"), **job}
        details = {"metadata": metadata | {"seconds": round(stopwatch.seconds, 3)}}
        details |= {"x": x} if x != run.x else {}
        tell = (
            self._read(report, folder) if "exit_code" in report else stopwatch.overrun()
        ) | details
        return interruption(report, folder, tell, stopwatch) or tell

    def _locate(self, word: str, first: bool) -> str:
        """Programs and scripts are named from where the runner starts, not from a run's folder."""
        path = Path(word)
        if str(path) in self._templates or (first and "{" in word):
            return word
        if first and not (word := shutil.which(word) or ""):
            raise LimenError(f"{path} was not found, or is not executable.")
        is_script = path.suffix.lower() in _SCRIPTS and os.path.isfile(path)  # noqa: PTH113
        return str(Path(word).absolute()) if first or is_script else word

    def _new_folder(self, run: Run) -> Path:
        """A service that is restored from a backup gives out the same numbers again."""
        self._directory.mkdir(parents=True, exist_ok=True)
        name = f"{run.number:05}.{run.attempt}"
        folder, suffixes = self._directory / name, count(2)
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            folder = self._directory / f"{name}-{next(suffixes)}"

    def _prepare(self, run: Run, x: Json, folder: Path) -> list[str]:
        """Writes the run's files, and gives its arguments."""
        values = {"trial": run.trial_id, "start": Path.cwd(), **x}
        (folder / "inputs.json").write_text(json.dumps(x | run.records))
        # An input's name is the user's text, so it is no part of a path.
        for number, (name, record) in enumerate(run.records.items(), 1):
            values[name] = file = f"record-{number}.txt"
            (folder / file).write_text("".join(f"{value!r}\n" for value in record))
        for template in self._templates.values():
            template.write(folder, self._placeholders.fill(template.text, values))
        arguments = [self._placeholders.fill(word, values) for word in self._arguments]
        if sys.platform == "win32" and arguments[0].lower().endswith((".bat", ".cmd")):
            # Windows gives a batch file's arguments to cmd.exe, which no quoting makes safe.
            for word in set(arguments) - set(self._arguments):
                if set(word) & set('&|<>^%!"'):
                    raise LimenError(f"A batch file cannot be given {word!r}. Use a template.")
        return arguments

    def _read(self, report: Report, folder: Path) -> Json:
        if code := report["exit_code"]:
            ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            last_line = tail(folder / "stderr.txt").strip().splitlines()[-1:]
            return failure(" ".join([f"The command {ending}.", *last_line]))
        try:
            if self._result_file:
                text = (folder / self._result_file).read_text("utf-8-sig", "replace")
                result = parse_result(text, self._outputs)
            else:
                text = self._printed(report, folder)
                result = find_result(text, self._outputs)
        except (OSError, ValueError) as error:
            return failure(f"Cannot read {self._result_file or 'what was printed'}: {error}")
        if missing := [name for name in self._outputs if name not in result]:
            return {"y": result | dict.fromkeys(missing), "reason": describe_gaps(text, missing)}
        return {"y": result}

    def _printed(self, report: Report, folder: Path) -> str:
        """What was printed until the command exited, unless a process that it left knew better."""
        file, size = folder / "stdout.txt", report.get("stdout_bytes")
        if size is not None:
            with suppress(ValueError):
                find_result(tail(file, start=size), self._outputs)
                raise LimenError(
                    f"The command in {folder} exited while a process that it had started was still "
                    "printing results. Have it wait for that process."
                )
        return tail(file, end=size)

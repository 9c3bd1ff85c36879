"""A report's record of every run, and of how much of each input's range the runs reach."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from limen.wording import counted
from limen_app.sample_sets import codec
from limen_app.sample_sets.schemas import CrashReply, SampleReply
from limen_app.studies.trial_schemas import TrialReply
from limen_core.arrays import Array
from limen_core.problem.space import Space

_ACROSS = 6  # columns of values that fit a page


@dataclass(frozen=True)
class Line:
    label: str
    cells: list[str]
    remark: str
    used: bool


@dataclass(frozen=True)
class Runs:
    """A sample set's rows, and the trials of its studies that have no result."""

    space: Space
    outputs: list[str]
    samples: Sequence[SampleReply]
    used: Collection[int]  # the numbers of the rows that the answer rests on
    unfinished: Sequence[TrialReply] = ()
    studies: Mapping[str, str] = field(default_factory=dict)  # names by id, of other studies
    orphans: Sequence[CrashReply] = ()  # the crashes of studies that have been deleted

    @property
    def inputs(self) -> list[str]:
        return self.space.names

    @property
    def basis(self) -> str:
        """Such as "24 results (18 coarse, 6 fine)"."""
        total = counted(len(self.used), "result")
        if (j := self.space.fidelity) is None:
            return total
        item = self.space.inputs[j]
        counts = Counter(sample.x[item.name] for sample in self.samples if sample.row in self.used)
        return f"{total} ({', '.join(f'{counts[level]:,} {level}' for level in item.categories)})"

    @property
    def crashed(self) -> int:
        return self.count("failed") + len(self.orphans)

    @cached_property
    def excluded(self) -> list[SampleReply]:
        return [
            sample for sample in self.samples if sample.excluded and sample.row not in self.used
        ]

    @property
    def later(self) -> int:
        """Rows that were added, or restored, too late for the answer."""
        return len(self.samples) - len(self.used) - len(self.excluded)

    def cautions(self) -> Iterator[str]:
        """What a reader of the answer should know of the runs."""
        if self.excluded:
            yield f"{counted(len(self.excluded), 'row')} had been excluded, as listed below."
        if disowned := sum(sample.excluded and sample.row in self.used for sample in self.samples):
            yield f"The answer rests on {counted(disowned, 'row')} that someone has since excluded."
        if self.later:
            yield f"The answer does not use {counted(self.later, 'later row')}."
        if self.crashed:
            yield f"{counted(self.crashed, 'run')} crashed."

    def count(self, *statuses: str) -> int:
        return sum(trial.status in statuses for trial in self.unfinished)

    @property
    def digest(self) -> str:
        """Of the exact values that were used, which shows whether two reports share their data."""
        rows = [[s.row, s.x, s.y, s.noise_sd] for s in self.samples if s.row in self.used]
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def row_tables(self, notes: Mapping[int, str]) -> Iterator[tuple[list[str], list[Line]]]:
        """Each has some of the columns. `notes` are further remarks, by row."""
        noisy = [n for n in self.outputs if any((s.noise_sd or {}).get(n) for s in self.samples)]
        lines = [
            Line(
                str(sample.row),
                [
                    *(_written(sample.x[name]) for name in self.inputs),
                    *(_written(sample.y.get(name)) for name in self.outputs),
                    *(_written((sample.noise_sd or {}).get(name)) for name in noisy),
                ],
                self._remark(sample) or notes.get(sample.row, ""),
                sample.row in self.used,
            )
            for sample in self.samples
        ]
        return _split([*self.inputs, *self.outputs, *(f"{n} noise sd" for n in noisy)], lines)

    def trial_tables(self) -> Iterator[tuple[list[str], list[Line]]]:
        def line(label: str, status: str, run: TrialReply | CrashReply) -> Line:
            cells = [_written(run.x[name]) for name in self.inputs]
            return Line(label.strip(), cells, ": ".join(filter(None, [status, run.reason])), True)

        lines = [line("–", "Failed, in a deleted study", crash) for crash in self.orphans]
        for trial in self.unfinished:
            label = f"{self.studies.get(trial.study_id, '')} {trial.number}"
            lines.append(line(label, trial.status.capitalize(), trial))
        return _split(self.inputs, lines)

    def _remark(self, sample: SampleReply) -> str | None:
        reason = sample.exclusion_reason or "no reason given"
        if sample.row in self.used:
            return f"Used, but excluded since: {reason}" if sample.excluded else None
        return f"Excluded: {reason}" if sample.excluded else "Not used: it came later"


def reach(space: Space, x: Array) -> Iterator[tuple[str, str, str]]:
    """Each input's name, its bounds, and the part of them that the runs x reach."""
    for item, values in zip(space.inputs, x.T, strict=True):
        if item.categories:
            tried = (str(codec.shown(item, value)) for value in np.unique(values))
            yield item.name, ", ".join(item.categories), ", ".join(tried)
        else:
            spans = (item.lower, item.upper), (values.min(), values.max())
            bounds, reached = (f"{lower:.6g} to {upper:.6g}" for lower, upper in spans)
            yield item.name, bounds, reached


def _split(names: list[str], lines: list[Line]) -> Iterator[tuple[list[str], list[Line]]]:
    for part in np.array_split(np.arange(len(names)), -(-len(names) // _ACROSS)):
        chosen = slice(part[0], part[-1] + 1)
        # A remark is given once, and after that a row that was not used is only greyed.
        yield (
            names[chosen],
            [Line(n.label, n.cells[chosen], "" if part[0] else n.remark, n.used) for n in lines],
        )


def _written(value: Any) -> str:
    return "–" if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)

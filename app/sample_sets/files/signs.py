"""The signs that a column which the user did not name holds results, and is no input."""

import re
from dataclasses import dataclass

import numpy as np

from limen_app import limits
from limen_app.sample_sets.files.header import Header
from limen_app.sample_sets.files.labels import is_label_name
from limen_app.sample_sets.files.names import words_of
from limen_core.arrays import Array, Mask
from limen_core.problem.redundancy import follows_from

AFTER_AN_OUTPUT = "it comes after an output"

_RESULT = re.compile(
    r"(results?|outputs?|out|responses?|objectives?|obj|metrics?|values?|score|loss|residuals?)\b.*"
    r"|[fy] ?\d*|.*\b((cpu|wall|run|solve|clock) ?(time|seconds|hours)|elapsed|duration)\b.*"
)
_INPUT = re.compile(r"(inputs?|params?|parameters?|factors?|config)\b.*")
_COORDINATE = re.compile(r"[fy] ?\d*")


def named_as_result(header: Header, at: int) -> bool:
    return any(_RESULT.fullmatch(words_of(text)) for text in (header.names[at], header.heading(at)))


def marked_as_input(header: Header, at: int) -> bool:
    heading = words_of(header.heading(at))
    return heading == "x" or any(map(_INPUT.fullmatch, (heading, words_of(header.names[at]))))


@dataclass(frozen=True)
class Signs:
    """Each alone may be chance or custom. Two together are taken as proof."""

    header: Header
    outputs: list[int]  # their places
    failed: Mask  # the rows that lack an output
    inputs_are_marked: bool  # by a heading or a prefix

    def of(self, at: int, values: Array, inputs: dict[int, Array]) -> list[str]:
        """`inputs` holds the values of those to the column's left, by their places."""
        header, name = self.header, self.header.names[at]
        if self.inputs_are_marked and marked_as_input(header, at):
            return []
        kin = [header.names[place] for place in self.outputs if self._are_kin(at, place)]
        # A lone y is as likely to be a coordinate.
        named = named_as_result(header, at) and (kin or not _COORDINATE.fullmatch(words_of(name)))
        gaps = np.isnan(values)
        signs = {
            "it is named as results are": named,
            f"it is named or grouped with the output {next(iter(kin), '')!r}": kin,
            "it is not among the columns that are marked as inputs": self.inputs_are_marked,
            AFTER_AN_OUTPUT: any(min(inputs, default=at) < place < at for place in self.outputs),
            "it is blank where runs gave no result": gaps.any() and (gaps <= self.failed).all(),
            "it follows from the inputs": 0 < len(inputs) <= limits.INPUTS
            and follows_from(values, np.column_stack(list(inputs.values()))),
        }
        return [sign for sign, seen in signs.items() if seen]

    def _are_kin(self, at: int, output: int) -> bool:
        """Under one heading of several, or with one name and different numbers."""
        header = self.header
        if header.heading(at) and len(set(header.headings)) > 1:
            return header.heading(at) == header.heading(output)
        stems = [re.sub(r"\d+\W*$", "#", name) for name in header.names]
        # Where most columns are numbered alike, as V1, V2 and V3, it says nothing.
        others = [stem for stem in stems[: min(at, output)] if stem != stems[at]]
        return stems[at] == stems[output] and any(not is_label_name(stem) for stem in others)

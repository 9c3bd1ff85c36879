"""Finds a column that says how each run ended, and the runs that did not finish."""

import re
from dataclasses import replace

from limen_app.errors import InvalidError
from limen_app.sample_sets.files.names import words_of
from limen_app.sample_sets.files.numerals import is_gap
from limen_app.sample_sets.files.table import Table

_FINISHED = re.compile(r"completed?|succe(ss|ssful|eded)|done|finished|converged|solved|terminated")
_UNFINISHED = re.compile(
    r"pruned|running|waiting|pending|queued|error|crash(ed)?|diverged|timed? ?out|cancell?ed"
    r"|aborted|abandoned|killed|(early )?stopped|(not |un|in|non ?)(converged|finished|completed?)"
)
# These may judge the run, or the design that was run. A design that fails is a result like any.
_GOOD, _BAD = re.compile(r"ok(ay)?|pass(ed)?|safe"), re.compile(r"fail(ed|ure)?|unsafe|n(ot )?ok")
_STATUS_NAME = re.compile(r"(\w+ )?(status|state)")
_FLAG_NAME = re.compile(r"(is |has )?(converged|finished|completed?|succe(ss|eded))")
_CODE_NAME = re.compile(r"(exit|return) ?(code|status)")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MOST_STATES = 20


def without_unfinished(
    table: Table, used: list[str], results: list[str], choice: str | None
) -> Table:
    """`used` names the columns that have a role, and `choice` is the option `unfinished`."""
    for at in table.others(used):
        states = table.columns[at].distinct(_MOST_STATES)
        name = table.header.names[at]
        if states is None or (ended := _endings(words_of(name), states)) is None:
            continue
        table = replace(table, statuses=[*table.statuses, at])
        if choice == "keep":
            continue
        if choice is None:
            _refuse_ambiguous(table, at, {cell for cell in states if ended[cell] is None}, results)
        unfinished = {cell for cell in states if not ended[cell]}
        rows = [row for row, cell in enumerate(table.columns[at]) if cell in unfinished]
        listed = " or ".join(sorted(repr(cell.strip()[:40]) for cell in unfinished))
        table = table.without(rows, f"not finished, since {name!r} is {listed}")
    return table


def _endings(name: str, states: set[str]) -> dict[str, bool | None] | None:
    """If the column is a status: whether each state is a finished run's, or None if unclear."""
    said = {cell: words_of(cell) for cell in states}
    if _CODE_NAME.fullmatch(name):
        return {cell: cell.strip() in ("0", "0.0", "0:0") for cell in states}
    if _FLAG_NAME.fullmatch(name) and set(said.values()) <= _FLAGS.keys():
        return {
            cell: _FLAGS[words] or (False if "succe" not in name else None)
            for cell, words in said.items()
        }

    def having(pattern: re.Pattern[str]) -> set[str]:
        return {cell for cell, words in said.items() if pattern.fullmatch(words)}

    finished, unfinished, good, bad = map(having, (_FINISHED, _UNFINISHED, _GOOD, _BAD))
    known = finished | unfinished | good | bad
    # Where Limen does not know a word, only the column's name shows what it is for.
    if not (known == states or (_STATUS_NAME.fullmatch(name) and (finished or good))):
        return None
    if finished:
        unfinished |= bad
    elif any(said[cell] not in ("ok", "okay") for cell in good):
        good |= bad  # passed or failed: a verdict on the design
    return {
        cell: True if cell in finished | good else False if cell in unfinished else None
        for cell in states
    }


def _refuse_ambiguous(table: Table, at: int, unclear: set[str], results: list[str]) -> None:
    """With no result in such a row, nothing hangs on the choice."""
    if not unclear:
        return
    columns = [table.columns[place] for place in table.places(results).values()]
    for row, (state, *cells) in enumerate(zip(table.columns[at], *columns, strict=True)):
        if state in unclear and not all(map(is_gap, cells)):
            raise InvalidError(
                f"{table.label(row)}, column {table.header.names[at]!r}: {state[:40]!r} may mean "
                "that the run did not finish, yet it has a result. Set `unfinished` to skip "
                "such rows, or to keep them."
            )

"""How pages and plots write numbers and states."""

import math

from limen.wording import brief, in_full, output_values, shares
from limen_app.sample_sets.columns import InputColumn, OutputColumn
from limen_app.studies.schemas import StudyReply


def number(value: object) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else brief(value)


def plain(value: object) -> str:
    """As one would type it into a form."""
    return (
        "" if value is None else value if isinstance(value, str) else repr(value).removesuffix(".0")
    )


def score(r2: float | None) -> str:
    """A near miss must not be rounded to a perfect 1."""
    if r2 is None:
        return "–"
    return "> 0.9999" if 0.9999 < r2 < 1 else f"{r2:.4f}" if r2 > 0.99 else f"{r2:.3f}"


def coordinate(value: object, column: InputColumn) -> str:
    """With more digits where the input's range is narrow, since someone may run this point."""
    if not (isinstance(value, float) and value and column.upper is not None):
        return number(value)
    ratio = abs(value) / (column.upper - (column.lower or 0))
    return f"{value:.{max(6, 5 + round(math.log10(ratio)))}g}"


def output(column: OutputColumn) -> str:
    return output_values(column.model_dump()) or "scale and noise found from the results"


def stop(value: float | str) -> str:
    """Of a slider."""
    return value if isinstance(value, str) else in_full(value)


def probability(value: float) -> str:
    return shares(value)[0]


def lost_trials(study: StudyReply) -> int:
    return study.trial_count - study.completed_trials - study.running_trials - study.waiting_trials


def status(study: StudyReply) -> str:
    """A budget that went wholly on failed runs is no success."""
    spent_in_vain = study.status == "done" and study.trial_count and not study.completed_trials
    return "failed" if spent_in_vain else study.status

"""How pages and plots write numbers and aims."""

from app.studies.schemas import Condition, StudyReply
from limen.wording import brief


def number(value: object) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else brief(value)


def score(r2: float | None) -> str:
    """A near miss must not be rounded to a perfect 1."""
    if r2 is None:
        return "–"
    return "> 0.9999" if 0.9999 < r2 < 1 else f"{r2:.4f}" if r2 > 0.99 else f"{r2:.3f}"


def probability(value: float) -> str:
    if 0 < value < 1e-3:
        return f"{value:.2e}"
    return f"{100 * value:.{6 if value > 0.99 else 3}g}%"


def aim(study: StudyReply) -> str:
    if study.goal != "threshold":
        return f"the {'lowest' if study.goal == 'minimise' else 'highest'} {study.output}"
    return (" and " if study.combine == "all" else " or ").join(map(_condition, study.conditions))


def _condition(condition: Condition) -> str:
    if isinstance(condition.threshold, list):
        low, high = map(brief, condition.threshold)
        return f"{low} ≤ {condition.output} ≤ {high}"
    sign = "≤" if condition.side == "below" else ">"
    return f"{condition.output} {sign} {brief(condition.threshold)}"

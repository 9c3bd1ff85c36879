"""Sentences on where a study looks, for when that could be mistaken."""

from limen_app.storage.schema import Document
from limen_core.goals.goal import Estimate
from limen_core.goals.robust.chance import is_rare

_MATTERS = 0.01  # of the answer


def on_study(own: list[Document], shared: list[Document]) -> list[str]:
    """Where the study's box is not its set's, apart from the room that a distribution takes."""
    return [
        f"The study keeps {mine['name']!r} within {_range(mine)}, and its set has {_range(theirs)}."
        for mine, theirs in zip(own, shared, strict=True)
        if not mine["categories"] and _range(mine) != _range(theirs)
        if not (mine["distribution"] and mine.get("inferred"))
    ]


def on_relations(noticed: list[str], kept: bool) -> list[str]:
    if not noticed:
        return []
    outcome = (
        "The study keeps to that. Set keep_relations to false to look elsewhere too."
        if kept
        else "The study looks elsewhere too. If only such points exist, set keep_relations to true."
    )
    return [f"In every row that the study began with, {' and '.join(noticed)}. {outcome}"]


def on_cut_off(estimate: Estimate, limit: float | None) -> list[str]:
    """`limit` is a robust study's, on the event's probability."""
    cut_off, probability = estimate.get("cut_off"), limit or estimate.get("probability", 0)
    if not cut_off or cut_off <= _MATTERS * min(probability, 1 - probability):
        return []
    return [
        f"The distributions put a probability of {cut_off:.2g} past the study's bounds, where no "
        "run can go. The interval allows for all of it to be on either side. Widen the bounds to "
        "settle it, or truncate the distributions if such values cannot occur."
    ]


def on_unreached(estimate: Estimate, limit: float | None) -> list[str]:
    if not ((unreached := estimate.get("unreached")) and limit and is_rare(limit)):
        return []
    return [
        f"No run has reached a tail of the distributions that has a probability of {unreached:.2g}"
        ", so no design is known to meet the limit. A few more runs will test it."
    ]


def _range(column: Document) -> str:
    return f"[{column['lower']:g}, {column['upper']:g}]"

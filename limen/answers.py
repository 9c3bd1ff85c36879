"""A study's question and answer in plain words, from the JSON of the study and its estimate.

The command line, the pages and the plots all use these, so that they never differ.
"""

from collections.abc import Iterable, Iterator

from limen.transport import Json
from limen.wording import (
    brief,
    counted,
    input_values,
    law_in_words,
    output_values,
    point_in_words,
    shares,
)

_SUPERLATIVES = {"minimise": "lowest", "maximise": "highest"}


def event(study: Json) -> str:
    """Such as "stress ≤ 250 and mass ≤ 3"."""
    joint = " and " if study["combine"] == "all" else " or "
    return joint.join(map(_condition, study["conditions"]))


def opposite(study: Json) -> str:
    """That the event does not happen, such as "stress > 250 or mass > 3"."""
    joint = " or " if study["combine"] == "all" else " and "
    return joint.join(map(_unmet, study["conditions"]))


def requirement(study: Json) -> str:
    """What holds at a point of the set, or at a design if the study is robust."""
    robust = study.get("robust") or {}
    for bound in ("at_most", "at_least"):
        if (limit := robust.get(f"probability_{bound}")) is not None:
            return f"{event(study)} with a probability of {_words(bound)} {shares(limit)[0]}"
    return f"{event(study)} on average" if robust and study["conditions"] else event(study)


def question(study: Json) -> str:
    if study["goal"] == "accuracy":
        return f"What is {' and '.join(study['watched_outputs'])} everywhere?"
    if superlative := _SUPERLATIVES.get(study["goal"]):
        subject = "design" if study.get("robust") else "point"
        mean = "mean " if study.get("robust") else ""
        limits = f", among those with {requirement(study)}" if study["conditions"] else ""
        return f"Which {subject} has the {superlative} {mean}{study['output']}{limits}?"
    if study.get("robust"):
        return f"Which designs have {requirement(study)}?"
    return f"{'How likely' if study['uncertain_names'] else 'Where'} is {event(study)}?"


def laws(study: Json) -> dict[str, Json]:
    """Each random input's distribution, whether it is the set's or the study's own."""
    declared = {item["name"]: item["distribution"] for item in study["inputs"]}
    return {name: law for name, law in (declared | study["distributions"]).items() if law}


def measure(study: Json) -> str:
    """What an estimate's `probability` is to this study."""
    if study.get("robust"):
        return "Share of the designs"
    return "Probability" if study["uncertain_names"] else "Share of the ranges"


def whole(study: Json) -> str:
    """What a share is of, where inputs have no laws."""
    return "the allowed region" if rules(study) else "the inputs' ranges"


def rules(study: Json) -> list[str]:
    """The constraints that it keeps to."""
    return [*study["allowed"], *study["noticed"] * study["keep_relations"]]


def answer(study: Json, estimate: Json, located: bool = True) -> str:
    """One sentence, which gives an optimum's point unless the caller shows that itself."""
    if errors := estimate.get("accuracy"):
        name, worst = max(errors.items(), key=lambda item: item[1]["relative_error"] or 0)
        if worst["relative_error"] is None:
            return f"Every result for {name} is the same so far."
        share = shares(worst["relative_error"])[0]
        return f"The typical error in {name} is {worst['rmse']:.3g}, or {share} of its spread."
    if study["goal"] != "threshold":
        return _best(study, estimate, located)
    value, lower, upper = shares(*(estimate[key] for key in ("probability", "lower", "upper")))
    interval = f"(95% interval {lower} to {upper})"
    if study.get("robust"):
        return f"{value} of the designs do {interval}."
    if study["uncertain_names"]:
        return f"The probability of {event(study)} is {value} {interval}."
    return f"{event(study)} holds in {value} of {whole(study)} {interval}."


def caveats(study: Json, estimate: Json) -> Iterator[str]:
    """What a reader must know beside the answer."""
    yield from filter(None, (estimate.get(key) for key in ("stale_reason", "meaning")))
    yield from dict.fromkeys([*estimate.get("notes", []), *study["notes"]])
    crashing = [estimate.get(key) for key in ("unknown", "unknown_lower", "unknown_upper")]
    if any(crashing):
        _, share, *ends = shares(estimate["probability"], *(v for v in crashing if v is not None))
        share += f" (95% interval {' to '.join(ends)})" * bool(ends)
        side = study["failure_side"]
        counted = "The interval covers either case" if side == "unknown" else f"It counts as {side}"
        yield f"The simulator is thought to crash on {share}. {counted}."


def assumptions(study: Json) -> Iterator[tuple[str, str]]:
    """The rest of the question, as labels and their values."""
    random, tolerances = laws(study), (study.get("robust") or {}).get("tolerances") or {}
    for item in study["inputs"]:
        name = item["name"]
        values = law_in_words(random[name]) if name in random else input_values(item)
        values = f"held at {brief(study['fixed'][name])}" if name in study["fixed"] else values
        yield name, values + (_tolerance(tolerances[name]) if name in tolerances else "")
    for rule in rules(study):
        yield "Allowed only where", rule
    if study["candidates"]:
        yield "Runs only at", counted(len(study["candidates"]), "candidate")
    for name, formula in study["formulas"].items():
        yield f"Formula of {name}", formula
    names = study["input_names"]
    for i, row in enumerate(study["correlation"] or []):
        for j, value in enumerate(row[:i]):
            if value:
                yield f"Correlation of {names[j]} and {names[i]}", brief(value)
    if study["precision"]:
        yield "Stops at a precision of", shares(study["precision"])[0]


def declared(outputs: Iterable[Json]) -> Iterator[tuple[str, str]]:
    """Likewise, what a sample set says of its outputs."""
    return ((item["name"], words) for item in outputs if (words := output_values(item)))


def _best(study: Json, estimate: Json, located: bool) -> str:
    if not (best := estimate.get("best")):
        nearest = estimate.get("nearest")
        if not (nearest and located):
            return f"{estimate['reason']}"
        place = f"The nearest is at {point_in_words(nearest['x'])}."
        return f"{estimate['reason']} {place}{reliability(study, nearest)}"
    what, value = ("mean ", best["mean"]) if best["y"] is None else ("", best["y"])
    place = f", at {point_in_words(best['x'])}.{reliability(study, best)}" if located else "."
    superlative = _SUPERLATIVES[study["goal"]]
    return f"The {superlative} {what}{study['output']} so far is {brief(value)}{place}"


def reliability(study: Json, design: Json) -> str:
    if not (bounds := design.get("event_probability")):
        return ""
    value, lower, upper = shares(*(bounds[key] for key in ("mean", "lower", "upper")))
    return f" There, {event(study)} has a probability of {value} (95% interval {lower} to {upper})."


def _condition(condition: Json) -> str:
    if isinstance(threshold := condition["threshold"], list):
        return f"{_exact(threshold[0])} ≤ {condition['output']} ≤ {_exact(threshold[1])}"
    sign = "≤" if condition["side"] == "below" else ">"
    return f"{condition['output']} {sign} {_exact(threshold)}"


def _unmet(condition: Json) -> str:
    if isinstance(threshold := condition["threshold"], list):
        return f"{condition['output']} outside {_exact(threshold[0])} to {_exact(threshold[1])}"
    return _condition(condition | {"side": "above" if condition["side"] == "below" else "below"})


def _tolerance(tolerance: Json) -> str:
    label, size = ("sd ", tolerance["sd"]) if tolerance.get("sd") else ("±", tolerance["within"])
    amount = shares(size)[0] if tolerance.get("relative") else brief(size)
    return f", with a tolerance of {label}{amount}"


def _exact(value: float) -> str:
    return f"{value:.15g}"


def _words(field: str) -> str:
    return field.replace("_", " ")

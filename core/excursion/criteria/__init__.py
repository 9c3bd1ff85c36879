"""The criteria by name."""

from dataclasses import dataclass

from core.excursion.criteria import integral, pointwise


@dataclass(frozen=True)
class Recipe:
    # Integration nodes and candidates are drawn in proportion to this rule's worth.
    local: pointwise.Rule
    # What to minimise over those nodes. Without it, `local` itself is the criterion.
    overall: integral.Rule | None = None
    # A candidate's gain is scaled by exp(−focus · t²), with t its own |m − T| / σ.
    focus: float = 0.0


CRITERIA = {
    # EFF carries the output's unit, so as published it favours where σ is large over where the
    # set is in doubt, and it values a run near the boundary no more than one beside it.
    "sur_bichon": Recipe(pointwise.relative_bichon, integral.relative_sur_bichon, focus=0.25),
    "sur_bichon_published": Recipe(pointwise.bichon, integral.sur_bichon),
    "sur_variance": Recipe(pointwise.u, integral.sur_variance),
    "sur_vorobev": Recipe(pointwise.u, integral.sur_vorobev),
    "imse": Recipe(pointwise.mse, integral.imse),
    "mmse": Recipe(pointwise.mse, integral.mmse),
    "bichon": Recipe(pointwise.bichon),
    "ranjan": Recipe(pointwise.ranjan),
    "tmse": Recipe(pointwise.tmse),
    "u": Recipe(pointwise.u),
    "mse": Recipe(pointwise.mse),
    "ei": Recipe(pointwise.ei),
    "pi": Recipe(pointwise.pi),
}

"""The components that an ensemble can blend, by the names that users give."""

from collections.abc import Callable, Sequence

from limen_core.constants import SUBSET
from limen_core.gp.selection import Effort, select
from limen_core.gp.structures import NAMED, PLAIN, usual_structures
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.problem.samples import Samples
from limen_core.progress import Progress, ignore, stage
from limen_core.surrogates.polynomial import Quadratic
from limen_core.surrogates.rbf import RadialBasis
from limen_core.surrogates.sparse_polynomial import SparsePolynomial
from limen_core.surrogates.surrogate import Surrogate
from limen_core.surrogates.svr import SupportVectors

_OTHERS: dict[str, Callable[[Samples], Surrogate]] = {
    "prs": Quadratic.fit,
    "rbf": RadialBasis.fit,
    "svr": SupportVectors.fit,
    "sparse_polynomial": SparsePolynomial.fit,
}

PUBLISHED_POOL = ("prs", "rbf", "kriging")
COMPONENTS = ("kriging", *_OTHERS, *NAMED)


def auto_pool(dimension: int) -> tuple[str, ...]:
    return *usual_structures(dimension), "sparse_polynomial"


def fit_members(
    samples: Samples, names: Sequence[str], keep_all: bool, progress: Progress = ignore
) -> tuple[dict[str, Surrogate], dict[str, float]]:
    """The members, and the Krigings' costs. Of many samples, only the best few Krigings see all."""
    tuned: dict[str, Candidate] = {}
    if named := {NAMED[name]: name for name in names if name in NAMED}:
        effort = Effort(SUBSET, survivors=len(named)) if keep_all else Effort(SUBSET)
        found = select(samples, list(named), effort, progress=stage(progress, 0, 3))
        tuned = {named[candidate.structure]: candidate for candidate in found}
    if "kriging" in names:
        found = select(samples, PLAIN, Effort(survivors=1), progress=stage(progress, 1, 3))
        tuned["kriging"] = found[0]

    members: dict[str, Surrogate] = {}
    for index, name in enumerate(names):
        stage(progress, 2, 3)(index / len(names))
        if name in _OTHERS:
            members[name] = _OTHERS[name](samples)
        elif name in tuned:
            members[name] = member = WarpedKriging.condition(samples, tuned[name])
            # Once it has its errors, only the one member that gives the sd needs its factor again.
            _ = member.errors
            member.latent.free_memory()
    return members, {name: candidate.cost for name, candidate in tuned.items()}

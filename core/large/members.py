"""The members of `auto` for a large table."""

from dataclasses import replace

import numpy as np

from limen_core.constants import EXACT_SAMPLES, SUBSET
from limen_core.gp.selection import Effort, least_subset, select
from limen_core.gp.structures import usual_structures
from limen_core.gp.warped import WarpedKriging
from limen_core.large.patchwork import Patchwork
from limen_core.problem.samples import Samples
from limen_core.progress import Progress, stage
from limen_core.surrogates.sparse_polynomial import SparsePolynomial
from limen_core.surrogates.surrogate import Surrogate

_INDUCING, _ROWS_FOR_EACH = 1000, 8  # the most inducing points, and the fewest rows for each
_NO_NOISE = 1e-6  # a nugget


def is_large(samples: Samples) -> bool:
    """Whether there are more than a Kriging is tuned on. Censored ones stay exact if they can."""
    censored = not np.isfinite(samples.ranges).all()
    return len(samples) > (EXACT_SAMPLES if censored else Effort().tuned_on)


def fit_large(samples: Samples, progress: Progress) -> dict[str, Surrogate]:
    """Rounding counts as noise here, and a censored result as its limit."""
    samples = replace(samples, bounds=None)
    size = max(least_subset(samples), min(_INDUCING, len(samples) // _ROWS_FOR_EACH))
    structures = usual_structures(samples.dimension)
    effort = Effort(SUBSET, tuned_on=size, survivors=1)
    best = select(samples, list(structures.values()), effort, progress=stage(progress, 0, 4))[0]
    outline = WarpedKriging.condition(samples.thinned(size), best)
    layered = Patchwork.fit(samples, outline, True, stage(progress, 1, 4))
    local = Patchwork.fit(samples, outline, False, stage(progress, 2, 4))
    members: dict[str, Surrogate] = {"kriging_layered": layered, "kriging_local": local}
    # One Kriging of every row is best, unless it was tuned to take their detail for noise.
    sees_all = best.hyperparameters.nugget < _NO_NOISE or (
        np.median(layered.noise) > np.median(outline.noise) / 2
    )
    if len(samples) <= EXACT_SAMPLES and sees_all:
        best = best.tuned(samples.thinned(4 * SUBSET), progress=stage(progress, 3, 4))
        name = next(name for name, structure in structures.items() if structure == best.structure)
        members[name] = WarpedKriging.condition(samples, best)
        members["sparse_polynomial"] = SparsePolynomial.fit(samples)
    return members

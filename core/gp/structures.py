"""The kinds of Gaussian process that Limen chooses among."""

from dataclasses import dataclass

from limen_core.constants import MANY_INPUTS
from limen_core.gp.trend import CONSTANT, Trend
from limen_core.gp.warps import WarpForm

_ADDITIVE = Trend(degree=16)  # follows about five waves along an input


@dataclass(frozen=True)
class Structure:
    """What tuning leaves as it is. `Hyperparameters` has the formula."""

    kernel: str
    trend: Trend = CONSTANT
    input_warps: bool = False
    output_warp: WarpForm = "identity"
    ridge: bool = False  # the direction of steepest change is one more input
    changes: bool = False  # jumps and kinks are searched for, and each is one more input
    optional: bool = False  # skipped if the structure before it was decisively worse than the first


ROUGH = Structure("matern32")

# Plain Kriging: rougher kernels are tried only while roughness is not ruled out.
PLAIN = (
    Structure("squared_exponential"),
    Structure("matern52_product"),
    Structure("matern52", optional=True),
    Structure("matern32", optional=True),
)

# What `auto` and every study choose from. The ridge is last, since the others find its direction.
DEFAULT = {
    "kriging_flexible": Structure("rational_quadratic", _ADDITIVE, True, "log"),
    "kriging_warped": Structure("matern52", input_warps=True, output_warp="log"),
    "kriging_product": Structure("matern52_product", input_warps=True, output_warp="log"),
    "kriging_log": Structure("squared_exponential", output_warp="log"),
    "kriging_asinh": Structure("matern52", output_warp="asinh"),
    "kriging_quadratic": Structure("squared_exponential", Trend(degree=2, pairs=True)),
    "kriging_ridge": Structure("rational_quadratic", _ADDITIVE, ridge=True),
}

CHANGING = Structure("rational_quadratic", output_warp="log", changes=True)

# Every structure that users may name as a component.
NAMED = DEFAULT | {
    "kriging_additive": Structure("squared_exponential", _ADDITIVE),
    "kriging_separable": Structure("squared_exponential", Trend(degree=2)),
    "kriging_smooth": Structure("squared_exponential"),
    "kriging_rough": ROUGH,
}


def usual_structures(dimension: int) -> dict[str, Structure]:
    """With many inputs, only those that have few terms and hyperparameters for each."""
    frugal = "kriging_separable", "kriging_log", "kriging_asinh"
    return DEFAULT if dimension <= MANY_INPUTS else {name: NAMED[name] for name in frugal}

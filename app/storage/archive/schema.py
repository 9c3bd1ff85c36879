"""The stored schema: each type of record, its fields, and the class that it becomes.

The names in quotes are the storage format. A class may be renamed or moved freely, and an attribute
by writing `attribute="field"`. Any other change needs a new version and a step in `upgrades`.
"""

from typing import Any

from limen_core.ensembles.residuals import Residuals
from limen_core.ensembles.scores import Scores
from limen_core.ensembles.weights import Weights
from limen_core.fidelity.cokriging import Below, CoKriging
from limen_core.fidelity.model import MultiFidelityModel
from limen_core.goals.accuracy import TrainedOutput
from limen_core.gp.changes import Change
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.known import KnownKriging
from limen_core.gp.kriging import Kriging
from limen_core.gp.selection import Selection
from limen_core.gp.structures import Structure
from limen_core.gp.trend import Trend
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.gp.warps import OutputWarp
from limen_core.large.fine import LocalKriging
from limen_core.large.patches import Patches
from limen_core.large.patchwork import Patchwork
from limen_core.model import Model
from limen_core.posterior.crashes import CrashRegion
from limen_core.posterior.output import OutputPosterior
from limen_core.posterior.study import Posterior
from limen_core.problem.known import KnownOutput
from limen_core.problem.outputs import Output
from limen_core.problem.partition import Partition
from limen_core.problem.samples import Samples
from limen_core.problem.scales import Scale
from limen_core.surrogates.polynomial import Quadratic
from limen_core.surrogates.rbf import RadialBasis
from limen_core.surrogates.sparse_polynomial import SparsePolynomial
from limen_core.surrogates.svr import SupportVectors

VERSION = 2


class Stored:
    """How one class is stored: the fields that are named as its attributes, and then the others."""

    def __init__(self, cls: type, fields: str, **renamed: str) -> None:
        self.cls = cls
        self.attributes = {field: field for field in fields.split()}
        self.attributes |= {field: attribute for attribute, field in renamed.items()}

    def build(self, fields: dict[str, Any]) -> Any:
        return self.cls(**{name: fields[field] for field, name in self.attributes.items()})


_KRIGING = "samples hyperparameters level alpha variance jitter new_noise"
_MODEL = "samples members guide weights member_scores errors error_sd optimism sd_scale output"
_OUTPUT_POSTERIOR = "components weights partition sides heavy_tails"

TYPES = {
    "samples": Stored(Samples, "points values counts scatter noise bounds output"),
    "output": Stored(
        Output, "floor ceiling step origin least scale finds_scale finds_placeholders known"
    ),
    "known_output": Stored(KnownOutput, "text categories columns bounds logarithmic"),
    "scale": Stored(Scale, "form centre width"),
    # Gaussian processes
    "trend": Stored(Trend, "degree pairs"),
    "change": Stored(Change, "kind sharpness surfaces effect spread"),
    "hyperparameters": Stored(
        Hyperparameters,
        "kernel length_scales nugget trend trend_variances input_warps ridge variance changes",
    ),
    "warp": Stored(OutputWarp, "form centre scale strength base"),
    "kriging": Stored(Kriging, _KRIGING),
    "known_kriging": Stored(KnownKriging, _KRIGING),
    "warped_kriging": Stored(WarpedKriging, "latent warp overshoot"),
    "cokriging": Stored(CoKriging, f"{_KRIGING} below rho"),
    "level_below": Stored(Below, "model"),
    "patches": Stored(Patches, "centres"),
    "local_kriging": Stored(
        LocalKriging, "samples hyperparameters patches starts rows alpha levels variances"
    ),
    "patchwork": Stored(
        Patchwork, "outline coarse fine gain usual_variance parameter_count errors error_sd noise"
    ),
    # A trained model is {"model": model, "residuals": residuals}.
    "model": Stored(Model, _MODEL),
    "multi_fidelity_model": Stored(MultiFidelityModel, f"{_MODEL} cheaper"),
    "weights": Stored(Weights, "overall local_share axes votes"),
    "scores": Stored(Scores, "r2 rmse nmae"),
    "residuals": Stored(Residuals, "rows observed predicted sd outliers"),
    "quadratic": Stored(Quadratic, "ridge constant coefficients errors"),
    "radial_basis": Stored(RadialBasis, "shape ridge centres weights constant errors"),
    "sparse_polynomial": Stored(SparsePolynomial, "degrees coefficients errors"),
    "support_vectors": Stored(SupportVectors, "gamma centres weights constant errors"),
    # A study's analysis is a posterior.
    "posterior": Stored(Posterior, "outputs crashes"),
    "output_posterior": Stored(OutputPosterior, _OUTPUT_POSTERIOR),
    "trained_output": Stored(TrainedOutput, f"{_OUTPUT_POSTERIOR} model"),
    "partition": Stored(Partition, "thresholds passes"),
    "crash_region": Stored(CrashRegion, "kriging"),
    # A study's warm start is a list of selections.
    "selection": Stored(Selection, "candidates tuned_at selected_at"),
    "candidate": Stored(Candidate, "structure hyperparameters warp cost"),
    "structure": Stored(Structure, "kernel trend input_warps output_warp ridge changes optional"),
}

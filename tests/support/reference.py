"""Values from DiceKriging and KrigInv. `tests/reference/README.md` describes them."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.problem.samples import Samples

_VALUES = json.loads((Path(__file__).parents[1] / "reference/kriging-criteria.json").read_text())


def _case(case):
    lists = {**_VALUES, **case}.items()
    values = SimpleNamespace(**{k: np.array(v) if isinstance(v, list) else v for k, v in lists})
    fixed = Hyperparameters(case["kernel"], np.array(case["lengthscales"]), nugget=0.0)
    values.kriging = Kriging.condition(Samples.merge(values.x, values.y), fixed, case["variance"])
    return pytest.param(values, id=case["kernel"])


each_reference_case = pytest.mark.parametrize("case", list(map(_case, _VALUES["cases"])))

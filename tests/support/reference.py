"""Values from DiceKriging and KrigInv. `tests/reference/README.md` describes them."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from core.samples import Samples
from core.surrogates.kriging.posterior import Hyperparameters, Kriging

_VALUES = json.loads((Path(__file__).parents[1] / "reference/kriging-criteria.json").read_text())


def _case(case):
    lists = {**_VALUES, **case}.items()
    values = SimpleNamespace(**{k: np.array(v) if isinstance(v, list) else v for k, v in lists})
    fixed = Hyperparameters(case["kernel"], case["lengthscales"], nugget=0.0)
    values.kriging = Kriging.condition(Samples.merge(values.x, values.y), fixed, case["variance"])
    return pytest.param(values, id=case["kernel"])


each_reference_case = pytest.mark.parametrize("case", list(map(_case, _VALUES["cases"])))

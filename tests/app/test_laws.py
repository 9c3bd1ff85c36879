from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from pydantic import ValidationError

from app import limits
from app.sample_sets.columns.laws import LAWS

SIZES = [-limits.MAGNITUDE, 1 / limits.MAGNITUDE, 1.0, limits.MAGNITUDE]


@pytest.mark.parametrize("kind", sorted(LAWS.keys() - {"empirical"}))
def test_extreme_parameters_are_refused_or_give_finite_values(kind):
    names, accepted = sorted(LAWS[kind].model_fields.keys() - {"kind"}), []
    for values in product(SIZES, repeat=len(names)):
        with suppress(ValidationError):
            accepted.append(LAWS[kind](kind=kind, **dict(zip(names, values, strict=True))))
    assert accepted
    for law in accepted:
        assert np.isfinite(law.to_core().from_normal(np.linspace(-8, 8, 33))).all(), law

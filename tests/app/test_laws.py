from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from limen_app import limits
from limen_app.sample_sets.columns.laws import LAWS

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


def test_a_study_measures_under_named_laws_and_measured_values(sqlite_service):
    samples = sqlite_service.client.create_sample_set("laws", {"a": (0, 200)}, ["f"])
    samples.upload(np.linspace([0], [200], 9), np.linspace(0, 200, 9))
    measured = stats.norm(8, 2).ppf(np.arange(0.5, 40) / 40).tolist()
    study = samples.create_study(13, side="above")
    for law, truth in [
        ({"kind": "exponential", "mean": 3}, np.exp(-13 / 3)),
        ({"kind": "gamma", "shape": 2, "scale": 2}, np.exp(-6.5) * 7.5),
        ({"kind": "empirical", "values": measured}, stats.norm.sf(2.5)),  # past the largest
    ]:
        found = study.change(distributions={"a": law}).estimate()
        assert found["probability"] == pytest.approx(truth, rel=0.03), law

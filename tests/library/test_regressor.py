"""The scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import limen

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "thickness": RNG.uniform(1, 9, 24),
        "alloy": ["tin", "zinc", "lead"] * 8,
        "ribs": pd.Categorical([2, 4] * 12),
    }
)
MASS = (TABLE.thickness * TABLE.alloy.map({"tin": 7.3, "zinc": 7.1, "lead": 11.3})).rename("mass")


# The checks are of the interface, which every method shares. One Kriging keeps them quick.
@parametrize_with_checks([limen.Regressor("kriging")])
def test_it_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_by_default_it_is_the_model_that_the_service_trains(sqlite_service, tmp_path):
    table = TABLE[["thickness", "alloy"]]
    table.assign(mass=MASS).to_csv(file := tmp_path / "masses.csv", index=False)
    served = sqlite_service.client.create_sample_set_from_file(file, ["mass"]).train()
    points = table.assign(thickness=table.thickness + 0.3)
    expected, fitted = served.predict(points)["mass"], limen.Regressor().fit(table, MASS)
    mean, sd = pickle.loads(pickle.dumps(fitted)).predict(points, return_std=True)
    assert (mean.tolist(), sd.tolist()) == (expected.mean, expected.sd)
    fitted.model_.save(tmp_path / "mass.limen")
    assert limen.load_model(tmp_path / "mass.limen").predict(points)["mass"] == expected


def test_a_frame_with_categories_is_cross_validated_and_its_mistakes_are_named():
    regressor = limen.Regressor("kriging")
    assert cross_val_score(regressor, TABLE, MASS, cv=3).min() > 0.99
    with pytest.raises(ValueError, match="Row 1, column 'alloy': 'gold' is not one of"):
        regressor.fit(TABLE, MASS).predict(TABLE.assign(alloy="gold"))
    with pytest.raises(ValueError, match="same order"):
        regressor.predict(TABLE[["alloy", "thickness", "ribs"]])
    with pytest.raises(ValueError, match="method: "):
        limen.Regressor("krigging").fit(TABLE, MASS)


def test_known_noise_and_a_column_that_never_varies_widen_the_sd():
    x = np.column_stack([np.linspace(0, 1, 12), np.full(12, 5.0)])
    exact, noisy = (
        limen.Regressor("kriging").fit(x, np.sin(3 * x[:, 0]), sd) for sd in (None, 0.2)
    )
    _, (at_its_value, away) = exact.predict([[0.5, 5], [0.5, 7]], return_std=True)
    assert away > 3 * at_its_value
    assert noisy.predict([[0.5, 5]], return_std=True)[1] > 0.2 > at_its_value

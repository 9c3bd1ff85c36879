"""Ignition delays of hydrogen in air, from Cantera, which span seven decades."""

import numpy as np
import pytest

from limen_core.ensembles.residuals import Residuals
from limen_core.model import Model
from limen_core.problem.samples import Samples
from limen_core.problem.space import Input
from testbed.problems import design
from testbed.studies import below, box, study_of
from tests.support.fixture import FOLDER

ROWS = np.loadtxt(FOLDER / "answers/ignition.csv", delimiter=",", skiprows=1)
DOMAIN = box(
    Input("T", 700, 1400), Input("P", 10**-1.3, 10**1.7, logarithmic=True), Input("phi", 0.3, 2.5)
)
POINTS, DELAYS = DOMAIN.measure.space.to_points(ROWS[:, :3]), ROWS[:, 3]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_model_finds_the_logarithm(sign):
    results = POINTS[:49], sign * DELAYS[:49], np.full(49, np.nan)
    model = Model.fit(Samples.merge(*results))
    assert model.output.scale.form == "log"
    assert model.scores().r2 > 0.88
    assert (sign * np.array(model.predict(design(300, 3)).interval())).min() > 0
    assert not Residuals.of(model, np.arange(49), *results).outliers.any()


@pytest.mark.parametrize(
    ("count", "limit", "truth"), [(49, 1e-3, 0.519), (78, 1e-3, 0.519), (49, 0.1, 0.752)]
)
def test_a_study_finds_it_too(count, limit, truth):
    """Rounding alone moves the surfaces that are found, so the median of five fits is judged."""

    def figures(nudge):
        study = study_of(lambda _: nudge * DELAYS[:count], below(limit), DOMAIN, ROWS[:count, :3])
        found = study.estimate
        held = study.goal.classify(study.posterior, found, POINTS)["conservative"]
        return found["probability"], found["conservative"]["measure"], DELAYS[held].max()

    nudges = 1 + 1e-9 * np.random.default_rng(0).standard_normal((5, count))
    probability, conservative, longest = np.median(list(map(figures, nudges)), axis=0)
    assert probability == pytest.approx(truth, abs=0.025)
    assert 0.85 * truth < conservative < truth
    assert longest <= limit


@pytest.mark.parametrize("sign", [1, -1])
def test_a_study_keeps_its_scale_until_a_result_goes_against_it(sign):
    def scale_after(result):
        told = study.tell(ROWS[49:50, :3], np.array([sign * result]))
        return told.samples[0].output.scale

    study = study_of(lambda _: sign * DELAYS[:49], below(sign * 1e-3), DOMAIN, ROWS[:49, :3])
    first, study = study.samples[0].output.scale, study.ask()[1]
    assert (first.form, scale_after(DELAYS[49])) == ("log", first)
    assert scale_after(-1e-5).form != "log"

"""Importing this loads every compiled loop, or compiles it, so that no job waits for that."""

import numpy as np

from core.designs import sobol
from core.ensembles.ensemble import Ensemble
from core.excursion.event import Condition, Event
from core.excursion.learner import History, Learner
from core.excursion.measure import Measure
from core.excursion.sampling import Mixture
from core.samples import Samples
from core.space import Input, Space

_rng = np.random.default_rng(0)
_x = sobol(8, 2, _rng)
_y = np.sin(5 * _x[:, :1]) + _x[:, 1:]
Learner(
    Event([Condition(0, -np.inf, 0.5)]),
    Measure(Space((Input("a", 0, 1), Input("b", 0, 1)))),
    History(_x, _y, np.full_like(_y, np.nan), _x[:0], _x[:0]),
).steer("sur_bichon", 2, _rng)
Ensemble.fit(Samples.merge(_x, _y[:, 0]), "ues", components=["kriging_flexible"]).mean(_x)
Mixture.plain(2).draw(8, _rng)

"""Loads every compiled loop, or compiles it, so that no job waits for that."""

import numpy as np

from limen_core.goals.event import Condition, Event
from limen_core.goals.level_set import LevelSet
from limen_core.integration.importance import Proposal
from limen_core.model import Model
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.space import Input, Space
from limen_core.study import Study


def warm_up() -> None:
    domain = Domain(Measure(Space((Input("a", 0, 1), Input("b", 0, 1)))))
    x, goal = domain.design(8, seed=0), LevelSet(Event([Condition(0, -np.inf, 0.5)]))
    study = Study(goal, domain, History.empty(2, 1)).tell(x, np.sin(x).prod(axis=1))
    study.ask(2)
    Model.fit(study.samples[0], "ues").mean(x)
    Proposal.plain(2).draw(2, np.random.default_rng(0))

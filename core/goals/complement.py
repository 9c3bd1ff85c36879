"""The other side of a study's set, from the same posterior."""

from dataclasses import dataclass
from typing import Self

from limen_core.goals.level_set import LevelSet
from limen_core.goals.random_set import RandomSet
from limen_core.posterior.study import Posterior


@dataclass(frozen=True)
class Complement(LevelSet):
    """Where the event does not hold. Its fields, `crash_side` too, are those of the set itself."""

    @classmethod
    def of(cls, goal: LevelSet) -> Self:
        return cls(**vars(goal))

    def random_set(self, posterior: Posterior) -> RandomSet:
        return super().random_set(posterior).complement

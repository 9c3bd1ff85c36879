"""How users declare an input."""

from dataclasses import replace
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator

from limen_app import limits
from limen_app.sample_sets.columns.laws import Law, Positive
from limen_app.schemas import Body, Name, Number
from limen_core.problem.families import SKEWED
from limen_core.problem.space import Input

Bound = Literal["lower", "upper"]
BOUNDS: tuple[Bound, Bound] = "lower", "upper"


class InputColumn(Body):
    name: Name
    type: Literal["continuous", "integer", "categorical", "fidelity"] = "continuous"
    lower: Number | None = Field(None, description="With a distribution, bounds are optional.")
    upper: Number | None = None
    scale: Literal["linear", "log"] = "linear"
    categories: list[Name] | None = Field(None, min_length=2, max_length=limits.SCENARIOS)
    costs: list[Positive] | None = Field(
        None,
        max_length=limits.LEVELS,
        description="Of a run at each category of a `fidelity`, in any unit. They must rise: the "
        "last level is the one that counts.",
    )
    distribution: Law | None = None
    values: list[Number] | None = Field(
        None,
        min_length=2,
        max_length=limits.LISTED_VALUES,
        fail_fast=True,
        description="It takes only these numbers, and needs no bounds.",
    )
    step: Positive | None = Field(None, description="It takes only `lower` and steps up from that.")
    scenarios: str | None = Field(
        None, description="From POST /v1/scenarios. The input is then one of its records, by name."
    )
    coordinates: list[list[Number]] | None = Field(
        None, fail_fast=True, description="Filled in for scenarios: what models see of each."
    )
    record_length: int | None = Field(None, description="Filled in for scenarios.")
    inferred: list[Bound] = Field(
        [],
        max_length=2,
        description="The bounds that nobody declared. They follow the rows and the distribution.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.categories or self.scenarios) and "type" not in self.model_fields_set:
            self.type = "fidelity" if self.costs else "categorical"
        if self.type == "fidelity" or self.costs is not None:
            self._check_costs()
        if self.distribution and self.type != "continuous":
            raise ValueError(f"{self.name!r} is {self.type}, so it cannot have a distribution")
        if sum(map(bool, (self.categories, self.distribution, self.values, self.step))) > 1:
            raise ValueError(
                f"{self.name!r} may have only one of categories, a distribution, values and a step"
            )
        if self.scenarios or self.coordinates:
            self._check_scenarios()
        elif self.type == "categorical" or self.categories:
            self._check_categories()
        else:
            self._fill_bounds()
            self._check_bounds()
            self._check_levels()
        return self

    def _check_scenarios(self) -> None:
        """They come alone, or as the service filled them in."""
        rows, bounded = self.coordinates or [], {self.lower, self.upper} != {None}
        whole = len(rows) == len(self.categories or ()) and len(set(map(len, rows))) <= 1
        if bounded or self.values or self.step or not (self.scenarios and whole and all(rows)):
            raise ValueError(
                f"{self.name!r} takes only the id of its scenarios, in POST /v1/sample-sets. "
                "Add any rows after that"
            )

    def _check_categories(self) -> None:
        self.inferred = []
        numeric = self.lower is not None or self.upper is not None or self.scale != "linear"
        if self.type not in ("categorical", "fidelity") or not self.categories or numeric:
            raise ValueError(
                f"a categorical {self.name!r} needs categories, and no bounds or scale"
            )
        if len(set(self.categories)) < len(self.categories):
            raise ValueError(f"the categories of {self.name!r} must differ")

    def _check_costs(self) -> None:
        if self.type != "fidelity" or self.scenarios:
            raise ValueError(
                f"{self.name!r} has costs, so its type must be fidelity, with no scenarios"
            )
        if not (self.categories and self.costs and len(self.costs) == len(self.categories)):
            raise ValueError(f"a fidelity {self.name!r} needs categories, and a cost for each")
        if self.costs != sorted(set(self.costs)):
            raise ValueError(
                f"the costs of {self.name!r} must rise, with the level that counts last"
            )
        if not 1 / limits.COST <= self.costs[0] <= self.costs[-1] <= limits.COST:
            raise ValueError(
                f"the costs of {self.name!r} must lie between {1 / limits.COST:g} and "
                f"{limits.COST:g}. Give them in another unit"
            )

    def _fill_bounds(self) -> None:
        missing = [side for side in BOUNDS if getattr(self, side) is None]
        self.inferred = [side for side in BOUNDS if side in missing or side in self.inferred]
        if self.values:
            ends = dict(zip(BOUNDS, (min(self.values), max(self.values)), strict=True))
            vars(self).update({side: ends[side] for side in self.inferred}, inferred=[])
        elif self.distribution and missing:
            ends = dict(zip(BOUNDS, self.distribution.reach(), strict=True))
            vars(self).update({side: ends[side] for side in missing})
            skewed = self.distribution.kind in SKEWED and (self.lower or 0) > 0
            if skewed and "scale" not in self.model_fields_set:
                self.scale = "log"

    def _check_bounds(self) -> None:
        if self.lower is None or self.upper is None:
            raise ValueError(
                f"{self.name!r} needs lower and upper bounds, values or a distribution"
            )
        size = max(abs(self.lower), abs(self.upper))
        if not self.upper - self.lower > max(1 / limits.MAGNITUDE, 1e-13 * size):
            raise ValueError(f"the lower bound of {self.name!r} must be below its upper bound")
        if self.scale == "log" and self.lower < 1 / limits.MAGNITUDE:
            raise ValueError(f"{self.name!r} is on a log scale, so its bounds must be positive")
        if self.scale == "log" and self.distribution and self.distribution.reach()[0] < 0:
            raise ValueError(
                f"{self.name!r} is on a log scale, so its distribution must be positive"
            )
        if self.type == "integer" and (self.lower % 1 or self.upper % 1):
            raise ValueError(f"{self.name!r} is an integer, so its bounds must be whole")

    def _check_levels(self) -> None:
        assert self.lower is not None
        assert self.upper is not None
        if self.step and (self.upper - self.lower) / self.step >= limits.LISTED_VALUES:
            raise ValueError(
                f"the step of {self.name!r} gives more than {limits.LISTED_VALUES:,} values. "
                "With so many, leave it out"
            )
        if (self.values or self.step) and len(self._levels()) < 2:
            raise ValueError(f"{self.name!r} must take at least two values within its bounds")
        if self.type == "integer" and any(value % 1 for value in self._levels()):
            raise ValueError(f"{self.name!r} is an integer, so its values must be whole")

    def _levels(self) -> tuple[float, ...]:
        assert self.lower is not None
        assert self.upper is not None
        if not self.step:
            return tuple(sorted({v for v in self.values or () if self.lower <= v <= self.upper}))
        # In decimals, so that three steps of 0.1 are 0.3.
        lower, upper, step = (Decimal(f"{v:.15g}") for v in (self.lower, self.upper, self.step))
        count = int((upper - lower) / step + Decimal("1e-9"))
        return tuple(float(lower + k * step) for k in range(count + 1))

    def to_core(self) -> Input:
        if self.categories and self.costs:
            return Input.fidelity(self.name, tuple(self.categories), tuple(self.costs))
        if self.categories or self.scenarios:
            item = Input.categorical(self.name, tuple(self.categories or ()))
            return replace(item, coordinates=tuple(map(tuple, self.coordinates or ())))
        assert self.lower is not None
        assert self.upper is not None
        return Input(
            self.name,
            self.lower,
            self.upper,
            logarithmic=self.scale == "log",
            whole=self.type == "integer",
            distribution=self.distribution.to_core() if self.distribution else None,
            values=self._levels(),
        )

"""Acquisition criteria. Every `Criterion` at the top level of a file here is offered by name."""

from importlib import import_module
from pkgutil import iter_modules

from limen_core.criteria.criterion import Criterion

CRITERIA = {
    value.name: value
    for module in iter_modules(__path__)
    for value in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(value, Criterion)
}

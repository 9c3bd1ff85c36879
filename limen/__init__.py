"""The client of a Limen service, and the runner that connects a simulator to a study."""

from limen.client import Client
from limen.errors import LimenError, PausedError, RefusedError, UnreachableError
from limen.resources import Model, Prediction, SampleSet
from limen.study import Answer, Study, Trial
from limen.version import __version__

__all__ = [
    "Answer",
    "Client",
    "LimenError",
    "Model",
    "PausedError",
    "Prediction",
    "RefusedError",
    "SampleSet",
    "Study",
    "Trial",
    "UnreachableError",
    "__version__",
]

"""The client of a Limen service, the runner for simulators, and the library with no service."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from limen.client import Client
from limen.errors import LimenError, PausedError, RefusedError, UnreachableError
from limen.resources import Model, Prediction, SampleSet
from limen.study import Answer, Study, Trial
from limen.version import __version__

if TYPE_CHECKING:
    from limen_app.library.local import Local as Local
    from limen_app.library.local import create_study as create_study
    from limen_app.library.local import load_study as load_study
    from limen_app.library.models import SavedModel as SavedModel
    from limen_app.library.models import load_model as load_model
    from limen_app.library.regressor import Regressor as Regressor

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

# The library takes seconds to import, and the client's own build lacks it.
_LIBRARY = {
    **dict.fromkeys(["Local", "create_study", "load_study"], "limen_app.library.local"),
    **dict.fromkeys(["SavedModel", "load_model"], "limen_app.library.models"),
    "Regressor": "limen_app.library.regressor",
}


def __getattr__(name: str) -> Any:
    if name not in _LIBRARY:
        raise AttributeError(f"module 'limen' has no attribute {name!r}")
    try:
        return getattr(import_module(_LIBRARY[name]), name)
    except ModuleNotFoundError as error:
        if error.name != "limen_app":
            raise
        raise ImportError(
            f"limen.{name} needs the whole of Limen, and this is the client alone. Run `pip "
            "install` on Limen's wheel, or on its git URL without #subdirectory=client."
        ) from None


def __dir__() -> list[str]:
    return [*__all__, *_LIBRARY]

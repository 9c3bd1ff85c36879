"""Fitted objects as versioned arrays and JSON, in one `.npz` file. Nothing is pickled.

The manifest lists the objects, children first, each as its type and fields. A field is a JSON
value, {"array": name}, {"object": index} or {"map": fields}. So these types' names and fields are
a storage format: changing one needs a new version, and a migration for the old.
"""

import dataclasses
import io
import json
from typing import Any

import numpy as np

from core.ensembles.adaptive import AdaptiveWeighting
from core.ensembles.ensemble import Ensemble
from core.ensembles.residuals import Residuals
from core.ensembles.scores import Scores
from core.ensembles.weights import Weighting
from core.excursion.crashes import CrashRegion
from core.excursion.event import Condition, Event, Extreme
from core.excursion.model import ExcursionModel
from core.excursion.optimum import OptimumModel
from core.excursion.response import Candidate, Response, Tuning
from core.excursion.sides import SideKriging
from core.samples import Samples
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.kriging.warped import WarpedKriging
from core.surrogates.polynomial import Quadratic
from core.surrogates.rbf import RadialBasis
from core.surrogates.sparse_polynomial import SparsePolynomial
from core.surrogates.svr import SupportVectors
from core.warps import Warp

_VERSION = 1
_TYPES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        AdaptiveWeighting,
        Candidate,
        Condition,
        CrashRegion,
        Ensemble,
        Event,
        ExcursionModel,
        Extreme,
        Hyperparameters,
        Kriging,
        OptimumModel,
        Quadratic,
        RadialBasis,
        Residuals,
        Response,
        Samples,
        Scores,
        SideKriging,
        SparsePolynomial,
        SupportVectors,
        Tuning,
        Warp,
        WarpedKriging,
        Weighting,
    )
}


def pack(root: object) -> bytes:
    arrays: dict[str, Any] = {}
    objects: list[dict[str, Any]] = []
    references: dict[int, dict[str, Any]] = {}

    def encode(value: Any) -> Any:
        if id(value) in references:
            return references[id(value)]
        if isinstance(value, np.ndarray):
            name = f"array{len(arrays)}"
            arrays[name] = value
            return references.setdefault(id(value), {"array": name})
        if type(value) in _TYPES.values():
            fields = {f.name: encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
            objects.append({"type": type(value).__name__, "fields": fields})
            return references.setdefault(id(value), {"object": len(objects) - 1})
        if isinstance(value, dict):
            return {"map": {key: encode(item) for key, item in value.items()}}
        return [encode(item) for item in value] if isinstance(value, list) else value

    manifest = json.dumps({"version": _VERSION, "root": encode(root), "objects": objects})
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, manifest=np.array(manifest.encode()), **arrays)
    return file.getvalue()


def unpack(content: bytes) -> Any:
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    manifest = json.loads(arrays["manifest"].item())
    if manifest["version"] != _VERSION:
        raise ValueError(f"Archive version {manifest['version']} needs a newer Limen.")
    objects: list[object] = []

    def decode(value: Any) -> Any:
        match value:
            case {"array": name}:
                return arrays[name]
            case {"object": index}:
                return objects[index]
            case {"map": fields}:
                return {key: decode(item) for key, item in fields.items()}
            case list():
                return [decode(item) for item in value]
        return value

    for entry in manifest["objects"]:
        objects.append(_TYPES[entry["type"]](**decode({"map": entry["fields"]})))
    return decode(manifest["root"])

"""Checks an archive that came from outside, before it can take memory or reach a compiled loop.

Those loops trust the shapes of their arrays, so a wrong shape would read past an array's end.
"""

import io
import math
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

import numpy as np

from limen_app import limits
from limen_app.storage.archive.schema import TYPES
from limen_core.constants import EXACT_SAMPLES
from limen_core.fidelity.model import at_each_level
from limen_core.gp.kriging import Kriging
from limen_core.gp.trend import Trend
from limen_core.large.fine import LARGEST_PATCH, LocalKriging
from limen_core.model import Model

_HIGHEST_DEGREE = 50
# The axes of each array: n samples, d coordinates, s members, c patches, and k of the record's own.
_SHAPES = {
    "samples": {
        "points": "nd",
        "values": "n",
        "counts": "n",
        "scatter": "n",
        "noise": "n",
        "bounds": "n2",
    },
    "kriging": {"alpha": "n"},
    "known_kriging": {"alpha": "n"},
    "cokriging": {"alpha": "n"},
    "local_kriging": {"rows": "k", "alpha": "k", "levels": "c", "variances": "c"},
    "hyperparameters": {"length_scales": "k", "input_warps": "k", "ridge": "d"},
    "weights": {"overall": "s", "axes": "dn", "votes": "sn"},
    "radial_basis": {"centres": "kd", "weights": "k"},
    "support_vectors": {"centres": "kd", "weights": "k"},
    "sparse_polynomial": {"degrees": "kd", "coefficients": "k"},
}
_KINDS = {stored.cls: name for name, stored in TYPES.items()}


def check_arrays(archive: bytes) -> None:
    """No array may claim more bytes than the archive has."""
    with ZipFile(io.BytesIO(archive)) as file:
        if sum(member.file_size for member in file.infolist()) > len(archive):
            raise ValueError("its arrays are larger than their archive")
        for member in file.infolist():
            with file.open(member) as array:
                if np.lib.format.read_magic(array) != (1, 0):
                    raise ValueError(f"{member.filename} is in an unknown version of .npy")
                shape, _, dtype = np.lib.format.read_array_header_1_0(array)
            if max(math.prod(shape), *shape, 0) * max(dtype.itemsize, 1) > len(archive):
                raise ValueError(f"{member.filename} is larger than its archive")


def check_model(model: Any, dimension: int, level_count: int) -> None:
    """That its parts fit each other and points of this dimension, and that each level predicts."""
    if not isinstance(model, Model):
        raise ValueError("an output's archive holds no model")
    records = list(_records(model, set()))
    # A co-Kriging has one more input, which is the mean of the level below.
    lifted = {id(record.hyperparameters) for kind, record in records if kind == "cokriging"}
    for kind, record in records:
        _check_shapes(kind, record, dimension + (id(record) in lifted))
        if isinstance(record, Trend) and not (
            record.degree in range(_HIGHEST_DEGREE) and record.pairs in (False, True)
        ):
            raise ValueError("its trend has no usable degree")
    if len(levels := at_each_level(model)) != level_count:
        raise ValueError("its levels of fidelity are not those of its inputs")
    for level in levels:
        if level is not None:
            _check_prediction(level, dimension)


def _check_prediction(model: Model, dimension: int) -> None:
    with np.errstate(all="ignore"):
        found = model.predict(np.full((2, dimension), 0.5))
        if found.mean.shape != (2,) or not np.isfinite([found.mean, *found.interval()]).all():
            raise ValueError("it predicts no number")


def _check_shapes(kind: str, record: Any, dimension: int) -> None:
    sizes = {"d": dimension, "2": 2}
    if isinstance(record, Kriging):
        sizes["n"] = len(record.samples.points)
    elif kind == "hyperparameters":
        sizes["k"] = dimension + (record.ridge is not None) + len(record.changes)
    for field, axes in _SHAPES.get(kind, {}).items():
        if (array := getattr(record, field)) is not None:
            expected = [sizes.setdefault(*pair) for pair in zip(axes, array.shape, strict=False)]
            if array.ndim != len(axes) or list(array.shape) != expected:
                raise ValueError(f"the field {field!r} of its {kind} has the shape {array.shape}")
    most = limits.SAMPLES_PER_MODEL if kind in ("samples", "weights") else EXACT_SAMPLES
    if sizes.get("n", 0) > most:
        raise ValueError(f"its {kind} has more than {most:,} samples")
    if isinstance(record, LocalKriging):
        _check_patches(record)


def _check_patches(local: LocalKriging) -> None:
    sizes = np.diff(local.starts)
    if not (
        len(sizes) == len(local.patches.centres) == len(local.levels)
        and (local.starts[0], local.starts[-1]) == (0, len(local.rows))
        and 0 < sizes.min() <= sizes.max() <= LARGEST_PATCH
        and 0 <= local.rows.min() <= local.rows.max() < len(local.samples)
    ):
        raise ValueError("its patches do not fit its samples")


def _records(value: Any, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if (kind := _KINDS.get(type(value))) and id(value) not in seen:
        seen.add(id(value))
        yield kind, value
        value = [getattr(value, name) for name in TYPES[kind].attributes.values()]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records(item, seen)

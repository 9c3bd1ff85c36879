"""Fitted objects as versioned arrays and JSON, in one `.npz` file. Nothing is pickled.

The manifest lists records, children first, each as its type and fields. A field is a JSON value,
{"array": name}, {"object": index} or {"map": fields}. `schema` says which records there are, and
`upgrades` brings those of an earlier version up to date as they are read.
"""

import io
import json
from typing import Any

import numpy as np

from limen_app.storage.archive.records import Record, converted
from limen_app.storage.archive.schema import TYPES, VERSION
from limen_app.storage.archive.upgrades import UPGRADES

_NAMES = {stored.cls: name for name, stored in TYPES.items()}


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
        if kind := _NAMES.get(type(value)):
            attributes = TYPES[kind].attributes.items()
            fields = {field: encode(getattr(value, name)) for field, name in attributes}
            objects.append({"type": kind, "fields": fields})
            return references.setdefault(id(value), {"object": len(objects) - 1})
        if isinstance(value, dict):
            return {"map": {key: encode(item) for key, item in value.items()}}
        return [encode(item) for item in value] if isinstance(value, list) else value

    manifest = json.dumps({"version": VERSION, "root": encode(root), "objects": objects})
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, manifest=np.array(manifest.encode()), **arrays)
    return file.getvalue()


def unpack(content: bytes) -> Any:
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    manifest = json.loads(arrays["manifest"].item())
    if manifest["version"] > VERSION:
        raise ValueError(f"Archive version {manifest['version']} needs a newer Limen.")
    records: list[Record] = []

    def decode(value: Any) -> Any:
        match value:
            case {"array": name}:
                return arrays[name]
            case {"object": index}:
                return records[index]
            case {"map": fields}:
                return {key: decode(item) for key, item in fields.items()}
            case list():
                return [decode(item) for item in value]
        return value

    for entry in manifest["objects"]:
        records.append(Record(entry["type"], decode({"map": entry["fields"]})))
    root = decode(manifest["root"])
    for version in range(manifest["version"], VERSION):
        root = UPGRADES[version](root)
    return converted(root, lambda kind, fields: TYPES[kind].build(fields))

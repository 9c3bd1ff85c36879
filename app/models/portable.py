"""A trained model as one file, which holds nothing executable.

It is a ZIP archive of `model.json`, the `Manifest`, and of each output's archive as `0.npz`,
`1.npz` and so on. This is a stored format: a change needs a new `version`, and the old still read.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from pydantic import BaseModel, Field, ValidationError

from limen.version import __version__
from limen_app import documents, limits
from limen_app.errors import InvalidError
from limen_app.models import stored
from limen_app.models.schemas import Method, OutputReport
from limen_app.models.tables import FittedOutput, Model
from limen_app.sample_sets.columns import InputColumn
from limen_app.schemas import Name
from limen_app.storage.archive import unpack
from limen_app.storage.archive.untrusted import check_arrays, check_model
from limen_app.storage.database import Database
from limen_core.model import Model as Ensemble

_FORMAT, _VERSION, _MANIFEST = "limen model", 1, "model.json"
_MANIFEST_BYTES = 16 * 2**20
_COLUMNS = {"name", "method", "inputs", "allowed", "noticed"}  # which are those of `Model`


class Manifest(BaseModel):
    """What the file says of its model, in the user's own names and units."""

    format: Literal["limen model"]
    version: Literal[1]
    written_by: str = Field(description="Limen's version.")
    name: Name | None
    method: Method
    inputs: list[InputColumn] = Field(min_length=1, max_length=limits.INPUTS, fail_fast=True)
    allowed: list[str] = Field(fail_fast=True)
    noticed: list[str] = Field(fail_fast=True)
    outputs: dict[Name, OutputReport] = Field(
        min_length=1, max_length=limits.OUTPUTS, fail_fast=True
    )


@dataclass(frozen=True)
class Portable:
    """A model that needs no database."""

    manifest: Manifest
    model: Model  # which is in no session
    ensembles: dict[str, Ensemble]

    @classmethod
    def read(cls, content: bytes) -> Self:
        """Whatever is wrong with the content, this raises an `InvalidError`."""
        try:
            with ZipFile(io.BytesIO(content)) as file:
                return cls._read(file)
        except InvalidError:
            raise
        except ValidationError as error:
            cause = documents.describe(error.errors())
        except BadZipFile as error:
            cause = f"{error}. It may be damaged or cut short."
        except Exception as error:  # the parsers of ZIP, JSON and NumPy raise a dozen kinds
            cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InvalidError(f"This is not a whole Limen model. {cause}")

    @classmethod
    def _read(cls, file: ZipFile) -> Self:
        if _MANIFEST not in file.namelist():
            raise InvalidError("This is not a Limen model. `limen export model` writes one.")
        fields = json.loads(_member(file, _MANIFEST, _MANIFEST_BYTES))
        if fields["format"] == _FORMAT and fields["version"] > _VERSION:
            raise InvalidError("A newer Limen wrote this model. Upgrade Limen to read it.")
        manifest = Manifest.model_validate(fields)
        columns = manifest.model_dump(include=_COLUMNS)
        model, ensembles = Model(**columns, output_names=list(manifest.outputs)), {}
        room = limits.MODEL_FILE_BYTES
        for index, output in enumerate(manifest.outputs):
            archive = _member(file, f"{index}.npz", room)
            room -= len(archive)
            check_arrays(archive)
            ensembles[output] = unpack(archive)["model"]
            check_model(ensembles[output], len(model.space.feature_names), len(model.space.costs))
        return cls(manifest, model, ensembles)


def write(model: Model, archives: Mapping[str, bytes]) -> bytes:
    reports = model.reports or {}
    manifest = Manifest.model_validate(
        {"format": _FORMAT, "version": _VERSION, "written_by": __version__}
        | {field: getattr(model, field) for field in _COLUMNS}
        | {"outputs": {output: reports[output] for output in model.output_names}}
    )
    with ZipFile(content := io.BytesIO(), "w") as file:
        # With no date in it, one model always gives the same bytes.
        file.writestr(ZipInfo(_MANIFEST), manifest.model_dump_json(indent=1), ZIP_DEFLATED)
        for index, output in enumerate(model.output_names):
            file.writestr(ZipInfo(f"{index}.npz"), archives[output], ZIP_DEFLATED)
    return content.getvalue()


def export(database: Database, model_id: str) -> bytes:
    model = stored.ready_model(database, model_id)
    with database.read() as session:
        Model.find(session, model.id)
        fitted = [session.get_one(FittedOutput, (model.id, name)) for name in model.output_names]
    return write(model, {each.output: each.archive for each in fitted})


def _member(file: ZipFile, name: str, most: int) -> bytes:
    """Python unpacks no more than a member declares, and checks it against its CRC."""
    if (size := file.getinfo(name).file_size) > most:
        raise ValueError(f"{name} unpacks to {size / 2**20:,.0f} MiB, which is past the limit")
    with file.open(name) as member:
        return member.read(size + 1)

"""Fills {name} and {name:format} in a command's words and in template files."""

import codecs
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from limen.errors import LimenError
from limen.runner.formats import Field, is_specification, write
from limen.text import logger
from limen.transport import Json

# What is meant as a format, rightly or not. The shell's ${a:-1} and a program's {a: 1} are not.
_FORMAT = r"[^\s{}]+| [\d.]+[defgEFG]| [<>^][^\s{}]+"
_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Template:
    """A file whose bytes pass through untouched, whatever its encoding and line ends."""

    source: Path
    text: str
    encoding: str

    @classmethod
    def read(cls, source: Path) -> Self:
        content = source.read_bytes()
        encoding = _WIDE_ENCODINGS.get(content[:2], "utf-8")
        return cls(source, content.decode(encoding, "surrogateescape"), encoding)

    @property
    def name(self) -> str:
        return self.source.name.removesuffix(".template")

    def write(self, folder: Path, filled: str) -> None:
        (folder / self.name).write_bytes(filled.encode(self.encoding, "surrogateescape"))
        shutil.copymode(self.source, folder / self.name)


class Placeholders:
    """The places in some texts where a study's inputs go. Other braces are left alone."""

    def __init__(self, inputs: list[Json], texts: Iterable[str]) -> None:
        names = [column["name"] for column in inputs]
        choice = "|".join(map(re.escape, sorted([*names, "trial", "start"], key=len, reverse=True)))
        self._pattern = re.compile(
            rf"\{{(?P<plain>{choice})\}}|(?<!\$)\{{(?P<name>{choice}):(?P<format>{_FORMAT})\}}"
        )
        used: dict[str, set[str]] = {}
        for match in (match for text in texts for match in self._pattern.finditer(text)):
            if not match["format"]:
                used.setdefault(match["plain"], set())
            elif is_specification(match["format"]):
                used.setdefault(match["name"], set()).add(match["format"])
            else:
                raise LimenError(
                    f"{match[0]} has no format that Limen can write. "
                    "Use one such as .6g, 12.5e, 8.3f or 5d."
                )
        if used and (unused := [name for name in names if name not in used]):
            logger.warning("The command and its templates never use {%s}.", "}, {".join(unused))
        if formatted := [name for name in used if used[name] and name not in names]:
            raise LimenError(f"{{{formatted[0]}}} takes no format.")
        self._fields = {c["name"]: Field(c, used.get(c["name"], ())) for c in inputs}
        for field in self._fields.values():
            field.check()

    def settle(self, x: Json) -> Json:
        """The point as the solver will read it, the same in every place."""
        return {name: self._fields[name].settle(value) for name, value in x.items()}

    def fill(self, text: str, values: Mapping[str, Any]) -> str:
        def replace(match: re.Match[str]) -> str:
            if match["plain"]:
                return str(values[match["plain"]])
            return write(values[match["name"]], match["format"])

        return self._pattern.sub(replace, text)

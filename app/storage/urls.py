"""A file's database URL. This imports nothing slow, because the command line needs it."""

from pathlib import Path
from urllib.parse import quote


def sqlite_url(file: Path) -> str:
    return f"sqlite:///{quote(str(file))}"

"""Where the service is, and its token: given, from the environment, or as `serve` left them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path


def data_directory() -> Path:
    return Path(os.environ.get("LIMEN_DATA_DIR") or user_data_path("limen")).expanduser()


def token_file() -> Path:
    return data_directory() / "token"


def find_token() -> str | None:
    return os.environ.get("LIMEN_TOKEN") or _read(token_file())


def find_url() -> str | None:
    """There is no default port: on a shared host, the token would go to whoever holds it."""
    return os.environ.get("LIMEN_URL") or _read(data_directory() / "url")


@contextmanager
def recording(url: str) -> Iterator[None]:
    file = data_directory() / "url"
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.write_text(f"{url}\n")
    try:
        yield
    finally:
        if _read(file) == url:
            file.unlink(missing_ok=True)


def _read(file: Path) -> str | None:
    try:
        return file.read_text().strip()
    except FileNotFoundError:
        return None

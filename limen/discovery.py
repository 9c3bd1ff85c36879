"""Where the service is, and its token: given, from the environment, or as `serve` left them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

from limen.errors import LimenError
from limen.identity import Verifier


def data_directory() -> Path:
    return Path(os.environ.get("LIMEN_DATA_DIR") or user_data_path("limen")).expanduser()


def token_file() -> Path:
    return data_directory() / "token"


def key_file() -> Path:
    """The key with which the service proves itself: see `limen.identity`."""
    return data_directory() / "key"


def find_token() -> str | None:
    return os.environ.get("LIMEN_TOKEN") or _read(token_file())


def recorded_url() -> str | None:
    return _read(data_directory() / "url")


def find(url: str | None, token: str | None) -> tuple[str, str, Verifier | None]:
    """Unless the user paired the address and the token, the service must prove itself first."""
    given_url = url or os.environ.get("LIMEN_URL")
    given_token = token or os.environ.get("LIMEN_TOKEN")
    if not (url := given_url or recorded_url()):
        raise LimenError("No service was found. Start `limen serve`, or set LIMEN_URL.")
    if not (token := token or find_token()):
        raise LimenError("Set LIMEN_TOKEN. `limen token` prints it on the service's host.")
    if given_url and given_token:
        return url, token, None
    return url, token, Verifier(url.rstrip("/"), key_file(), recorded=not given_url)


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

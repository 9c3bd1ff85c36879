"""Delivers results, each of which is on disk until the service has acknowledged it."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from limen.errors import LimenError, RefusedError
from limen.text import encodable, logger
from limen.transport import Json, Transport, to_json

DIRECTORY = Path("limen-runs")


class Spool:
    """A folder with a file for each result. Runners may share it: a repeated tell is harmless."""

    def __init__(self, transport: Transport, directory: Path) -> None:
        self._transport, self.folder = transport, directory.absolute() / "undelivered"
        self.in_flight: set[Path] = set()
        self._refused: set[Path] = set()
        self._can_save = True

    def deliver(self, trial_id: str, tell: Json, patience: float) -> Json:
        """The trial once told. If this raises, a note on the error says where the result is."""
        record = {"trial_id": trial_id, "tell": _encodable(tell)}
        file = self.folder / f"{quote(trial_id, safe='')}.{os.urandom(4).hex()}.json"
        self.in_flight.add(file)
        try:
            self._save(file, record)
            return self._send(file, record, patience)
        except LimenError as error:
            kept = next(filter(Path.exists, [file, file.with_suffix(".refused")]), None)
            lost = f"The result could not be saved, so here it is: {to_json(record)}"
            error.add_note(f"The result is kept in {kept}." if kept else lost)
            raise
        finally:
            self.in_flight.discard(file)

    def deliver_saved(self, older_than: float = 0) -> tuple[int, int]:
        """How many saved results were delivered, and how many were refused."""
        delivered = refused = 0
        for file in sorted(set(self.folder.glob("*.json")) - self.in_flight - self._refused):
            try:
                if not older_than or time.time() - file.stat().st_mtime > older_than:
                    self._send(file, json.loads(file.read_bytes()), patience=0)
                    delivered += 1
            except FileNotFoundError:
                continue
            except (RefusedError, OSError, ValueError, KeyError, TypeError) as error:
                verdict = "was refused" if isinstance(error, RefusedError) else "cannot be read"
                logger.warning("%s %s: %s", file, verdict, error)
                self._refused.add(file)
                refused += 1
        return delivered, refused

    def _send(self, file: Path, record: Json, patience: float) -> Json:
        path = f"/v1/trials/{quote(record['trial_id'], safe='')}/tell"
        try:
            trial: Json = self._transport.send("POST", path, record["tell"], None, patience).json()
        except RefusedError as error:
            # Another token or service may yet take it, but not if its content is at fault.
            if error.status in (409, 422):
                with suppress(OSError):
                    file.replace(file.with_suffix(".refused"))
            raise
        with suppress(OSError):
            file.unlink()
        return trial

    def _save(self, file: Path, record: Json) -> None:
        """A disk that fails is no reason to keep a whole result from the service."""
        partial, content = file.with_suffix(".partial"), to_json(record).encode()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(file)
        except OSError as error:
            if self._can_save:
                logger.warning("Results cannot be saved before they are sent: %s", error)
            self._can_save = False
            with suppress(OSError):
                partial.unlink()
        else:
            _sync(self.folder)


def _sync(folder: Path) -> None:
    """Makes a new name outlast a power cut, where the system can."""
    if sys.platform != "win32":
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return encodable(value) if isinstance(value, str) else value

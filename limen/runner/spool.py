"""Delivers results, and keeps on disk any that the service has not acknowledged."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from limen.errors import LimenError, RefusedError
from limen.transport import Json, Transport, to_json

logger = logging.getLogger("limen")

DIRECTORY = Path("limen-runs")


class Spool:
    def __init__(self, transport: Transport, directory: Path) -> None:
        self._transport, self._folder = transport, directory.absolute() / "undelivered"

    def deliver(self, trial_id: str, tell: Json, patience: float) -> Json:
        """The trial once told. If this raises, the result is on disk."""
        with suppress(LimenError):
            return self._send(trial_id, tell, patience=0)
        file = self._save(trial_id, tell)
        try:
            return self._deliver_file(file, trial_id, tell, patience)
        except LimenError as error:
            kept = file if file.exists() else file.with_suffix(".refused")
            error.add_note(f"The result is kept in {kept}.")
            raise

    def deliver_saved(self) -> tuple[int, int]:
        """How many saved results were delivered, and how many were refused."""
        delivered = refused = 0
        for file in sorted(self._folder.glob("*.json")):
            # Runners that share the folder may race for a file, and a repeated tell is harmless.
            try:
                saved = json.loads(file.read_bytes())
                self._deliver_file(file, saved["trial_id"], saved["tell"], patience=0)
                delivered += 1
            except FileNotFoundError:
                continue
            except RefusedError as error:
                logger.warning("%s was refused: %s", file, error)
                refused += 1
        return delivered, refused

    def _deliver_file(self, file: Path, trial_id: str, tell: Json, patience: float) -> Json:
        try:
            trial = self._send(trial_id, tell, patience)
        except RefusedError as error:
            # Another token or service may yet take it, but not if its content is at fault.
            if error.status in (409, 422):
                file.replace(file.with_suffix(".refused"))
            raise
        file.unlink(missing_ok=True)
        return trial

    def _send(self, trial_id: str, tell: Json, patience: float) -> Json:
        path = f"/v1/trials/{quote(trial_id, safe='')}/tell"
        trial: Json = self._transport.send("POST", path, tell, patience=patience).json()
        return trial

    def _save(self, trial_id: str, tell: Json) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        file = self._folder / f"{quote(trial_id, safe='')}.{os.urandom(4).hex()}.json"
        with file.with_suffix(".partial").open("w") as stream:
            stream.write(to_json({"trial_id": trial_id, "tell": tell}))
            stream.flush()
            os.fsync(stream.fileno())
        return file.with_suffix(".partial").replace(file)

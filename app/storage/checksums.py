"""The checksum that ends a backup. SQLite has none, and ignores what follows its pages."""

import hashlib
import os
from pathlib import Path

# In the header's application id, it says that a checksum must follow, should that be cut off.
MARK = int.from_bytes(b"Lime")
_MARK_BYTES = slice(68, 72)
_SMALLEST_PAGE = 512
_SIZE = hashlib.sha256().digest_size


def append(file: Path) -> None:
    with file.open("r+b") as stream:
        stream.write(hashlib.file_digest(stream, "sha256").digest())
        stream.flush()
        os.fsync(stream.fileno())


def is_expected(file: Path) -> bool:
    """False for a backup of release 0.1.0. Either sign will do, since damage may hide the other."""
    with file.open("rb") as stream:
        marked = int.from_bytes(stream.read(_MARK_BYTES.stop)[_MARK_BYTES]) == MARK
    return marked or file.stat().st_size % _SMALLEST_PAGE != 0


def strip(file: Path) -> bool:
    """Cuts the checksum off, and says whether it matches the rest."""
    with file.open("r+b") as stream:
        end = stream.seek(max(file.stat().st_size - _SIZE, 0))
        recorded = stream.read()
        stream.truncate(end)
        stream.seek(0)
        return hashlib.file_digest(stream, "sha256").digest() == recorded

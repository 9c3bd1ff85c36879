import lzma
import os
import random
import shutil
import subprocess
from itertools import chain

import pytest

from limen_app import backups
from limen_app.errors import SetupError
from limen_app.storage.urls import sqlite_url
from testbed.problems import branin_set
from testbed.service import LIMEN, Service, environment
from tests.support.fixture import FOLDER

# Without this capability, root too must heed a file's mode.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def released(tmp_path):
    """A backup that release 0.1.0 wrote."""
    file = tmp_path / "released.backup"
    file.write_bytes(lzma.decompress((FOLDER / "0.1.0.backup.xz").read_bytes()))
    return file


def test_a_backup_from_before_checksums_restores(released, new_database, caplog):
    counts = backups.restore(new_database(), released)
    assert (counts["models"], counts["studies"], counts["tokens"]) == (5, 3, 1)
    assert "no checksum" in caplog.text


def test_any_flipped_bit_or_lost_end_is_refused(released, tmp_path):
    source, file, target = sqlite_url(tmp_path / "a.db"), tmp_path / "file", tmp_path / "b.db"
    counts = backups.restore(source, released)
    backups.backup(source, file)
    whole, rng = file.read_bytes(), random.Random(0)
    places = [*range(100), *rng.sample(range(len(whole)), 100), *range(len(whole) - 32, len(whole))]

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]

    for content in chain(map(flipped, places), [whole[:-1], whole[:-32], whole + b"\n"]):
        file.write_bytes(content)
        with pytest.raises(SetupError, match="checksum does not match"):
            backups.restore(sqlite_url(target), file)
    assert not target.exists()
    file.write_bytes(whole)
    assert backups.restore(sqlite_url(target), file) == counts


def test_a_read_only_data_directory_is_backed_up(tmp_path):
    def samples_saved(folder, name):
        entries = [folder, *folder.rglob("*")]
        modes = {entry: entry.stat().st_mode for entry in entries}
        for entry, mode in modes.items():
            entry.chmod(mode & ~0o222)
        command = [*UNPRIVILEGED, LIMEN, "backup", tmp_path / name]
        subprocess.run(command, env=environment(LIMEN_DATA_DIR=folder), check=True)
        assert {folder, *folder.rglob("*")} == set(entries)
        for entry, mode in modes.items():
            entry.chmod(mode)
        return backups.restore(sqlite_url(tmp_path / f"{name}.db"), tmp_path / name)["samples"]

    with Service(data := tmp_path / "data", workers=0) as service:
        branin_set(service.client)
        assert samples_saved(data, "running") == 12
        service.kill()
    # The rows are still in the write-ahead log alone.
    assert samples_saved(data, "killed") == 12
    shutil.copytree(data, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
    assert samples_saved(tmp_path / "copy", "copied") == 12
    backups.backup(sqlite_url(data / "limen.db"), tmp_path / "closes the log")
    assert not (data / "limen.db-wal").exists()
    assert samples_saved(data, "stopped") == 12

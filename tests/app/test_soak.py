from contextlib import nullcontext

import pytest

from testbed.postgres import PROGRAMS, Postgres
from testbed.soak import soak
from tests.conftest import need


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_short_soak_loses_nothing(database, tmp_path):
    need("PostgreSQL", PROGRAMS or database == "sqlite")
    # This server gets crashed, so it is not the shared one.
    with Postgres() if database == "postgresql" else nullcontext() as postgres:
        report = soak(tmp_path, postgres, clients=12, trials=120, pause=4, lease=6, seconds=600)
    assert len(report["kills"]) >= 3

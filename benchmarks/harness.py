"""What the benchmarks share: a real service on either database, and the reference designs."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from testbed.postgres import Postgres
from testbed.service import Service

REFERENCE = Path(__file__).with_name("reference")
DATABASES = ["sqlite", "postgresql"]


@contextmanager
def running_service(database, **options):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Postgres()).new_database() if database == "postgresql" else None
        yield stack.enter_context(Service(folder, url, **options))


def reference_designs(dimension):
    table = np.loadtxt(REFERENCE / f"designs-{dimension}d.csv", delimiter=",", skiprows=1)
    return [table[table[:, 0] == number, 1:] for number in np.unique(table[:, 0])]


def set_error(found, truth):
    """The symmetric difference, as a share of the true set."""
    return np.sum(np.asarray(found) != truth) / truth.sum()

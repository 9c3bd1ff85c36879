"""Many simulators finish a study on loopback, while every kind of process is killed.

python -m benchmarks.soak [--clients 200] [--trials 2000] [--database sqlite]
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import DATABASES
from testbed.postgres import Postgres
from testbed.soak import soak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--database", choices=DATABASES)
    arguments = parser.parse_args()
    for database in [arguments.database] if arguments.database else DATABASES:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            postgres = stack.enter_context(Postgres()) if database == "postgresql" else None
            print(database, soak(folder, postgres, arguments.clients, arguments.trials), flush=True)


if __name__ == "__main__":
    main()

"""Whether intervals, sets and reported errors hold: `python -m benchmarks.honesty [SECTION ...]`.

It resumes from `benchmarks/.cache`. Delete that folder after a change to Limen.
"""

import argparse
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from limen_core.fast import keep_freed_memory
from testbed.generated import FIRST_REPORTED_SEED

# Each is imported only if asked for, since some need peers.
SECTIONS = {
    "generated": ("generated", "at_the_budget"),
    "stops": ("generated", "at_a_stop"),
    "reliability": ("reliability", "run"),
    "models": ("models", "run"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)}; by default, all")
parser.add_argument("--seeds", type=int, help="how many; by default 25, or 5 for `reliability`")
parser.add_argument(
    "--first-seed", type=int, default=FIRST_REPORTED_SEED, help="lower ones are for development"
)
parser.add_argument("--problems", nargs="+", help="only these problems, or families")
parser.add_argument("--data", type=Path, help="for `models`, the folder of tables of real runs")
options = parser.parse_args()

if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {min(unknown)!r}")
keep_freed_memory()
with threadpool_limits(1):
    for module, function in map(SECTIONS.get, options.sections or SECTIONS):
        getattr(import_module(f"benchmarks.honesty.{module}"), function)(options)

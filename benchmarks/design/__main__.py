"""Robust sets, reliable designs and optimisation: `python -m benchmarks.design [SECTION ...]`.

It resumes from `benchmarks/.cache`. Delete that folder after a change to Limen.
"""

import argparse
from importlib import import_module

from threadpoolctl import threadpool_limits

from limen_core.fast import keep_freed_memory

# Each module has `run(options)`, and is imported only if asked for, since some need peers.
SECTIONS = {
    "sets": "published_sets",
    "reliable": "reliable_designs",
    "coverage": "robust_coverage",
    "optimisation": "optimisation",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)}; by default, all")
parser.add_argument("--seeds", type=int, default=20, help="how many, for each problem")
parser.add_argument("--first-seed", type=int, default=1000, help="lower ones are for development")
parser.add_argument("--problems", nargs="+", help="only these problems, or families")
options = parser.parse_args()

if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {min(unknown)!r}")
keep_freed_memory()
with threadpool_limits(1):
    for name in options.sections or SECTIONS:
        import_module(f"benchmarks.design.{SECTIONS[name]}").run(options)

"""Projects as they really go: `python -m benchmarks.projects [SECTION ...]`."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.projects import constraints

SECTIONS = {"constraints": constraints.run}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
parser.add_argument("--seeds", type=int, default=3)
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {min(unknown)!r}")

with threadpool_limits(1):
    for name in options.sections or SECTIONS:
        SECTIONS[name](options)

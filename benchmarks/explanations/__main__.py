"""Explanations beside independent answers: `python -m benchmarks.explanations [form] [windows]`."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.explanations import form, windows
from testbed.generated import FIRST_REPORTED_SEED

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help="form, which needs OpenTURNS, and windows")
parser.add_argument("--studies", type=int, default=60)
parser.add_argument("--first-seed", type=int, default=FIRST_REPORTED_SEED)
parser.add_argument("--runs-per-input", type=int, default=15)
parser.add_argument("--save", type=Path, help="a JSON file for FORM's results")
options = parser.parse_args()
sections = options.sections or ["form", "windows"]
if unknown := set(sections) - {"form", "windows"}:
    parser.error(f"there is no section {min(unknown)!r}")

with threadpool_limits(1):
    if "form" in sections:
        form.compare(options.save)
    if "windows" in sections:
        windows.run(options.studies, options.first_seed, options.runs_per_input)

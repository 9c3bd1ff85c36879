"""Accuracy beside peers: `python -m benchmarks.accuracy [SECTION ...]`. Needs the `bench` extra."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.accuracy import sections
from benchmarks.speed import surrogates
from limen_core.fast import keep_freed_memory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections",
    nargs="*",
    help="paper, peers and speed by default; also ablation",
)
parser.add_argument("--data", type=Path, help="the folder that holds the tables of real runs")
options = parser.parse_args()

runs = {
    "paper": sections.paper,
    "peers": lambda: sections.peers(options.data),
    "speed": surrogates.auto,
    "ablation": sections.ablation,
}
if unknown := set(options.sections) - set(runs):
    parser.error(f"there is no section {min(unknown)!r}")
keep_freed_memory()
with threadpool_limits(1):
    for name in options.sections or ["paper", "peers", "speed"]:
        runs[name]()

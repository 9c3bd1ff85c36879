"""Accuracy beside peers: `python -m benchmarks.accuracy [SECTION ...]`. Needs the `bench` extra."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.accuracy import sections, speed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections",
    nargs="*",
    help="paper, peers, tables and speed by default; also ablation and kriging-speed",
)
parser.add_argument("--data", type=Path, help="the folder that holds the tables of real runs")
parser.add_argument("--share", type=float, default=0.2, help="of the paper's numbers of designs")
parser.add_argument("--patience", type=float, default=60, help="seconds that a peer's fit is given")
parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
options = parser.parse_args()

timer = speed.Timer(options.cpu, options.patience)
runs = {
    "paper": lambda: sections.paper(options.share),
    "peers": sections.peers,
    "tables": lambda: sections.tables(options.data),
    "speed": lambda: speed.auto(timer),
    "ablation": sections.ablation,
    "kriging-speed": lambda: speed.kriging(timer),
}
if unknown := set(options.sections) - set(runs):
    parser.error(f"there is no section {min(unknown)!r}")
if "tables" in options.sections and not options.data:
    parser.error("the tables need --data")
with threadpool_limits(1):
    for name in options.sections or ["paper", "peers", *["tables"] * bool(options.data), "speed"]:
        runs[name]()

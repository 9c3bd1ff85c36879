"""Whether intervals, sets and errors hold: `python -m benchmarks.honesty [SECTION ...]`."""

from pathlib import Path

from benchmarks.sections import parser_for, run_chosen

SECTIONS = {
    "generated": "generated:at_the_budget",
    "stops": "generated:at_a_stop",
    "reliability": "reliability",
    "models": "models",
}

parser = parser_for(__doc__, SECTIONS, seeds=None)  # each section has its own number
parser.add_argument("--data", type=Path, help="for `models`, the folder of tables of real runs")
run_chosen(parser, __package__, SECTIONS)

"""Robust sets, reliable designs and optimisation: `python -m benchmarks.design [SECTION ...]`."""

from benchmarks.sections import parser_for, run_chosen

SECTIONS = {
    "sets": "published_sets",
    "reliable": "reliable_designs",
    "coverage": "robust_coverage",
    "optimisation": "optimisation:regrets",
    "steps": "optimisation:step_times",
}

run_chosen(parser_for(__doc__, SECTIONS, seeds=20), __package__, SECTIONS)

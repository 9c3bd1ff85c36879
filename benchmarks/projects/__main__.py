"""Projects as they really go: `python -m benchmarks.projects [SECTION ...]`."""

from benchmarks.sections import parser_for, run_chosen

SECTIONS = {
    "fidelity-models": "fidelity_models",
    "fidelity-studies": "fidelity_studies",
    "constraints": "constraints",
    "accuracy": "accuracy_studies",
}

run_chosen(parser_for(__doc__, SECTIONS, seeds=3), __package__, SECTIONS)

"""The command line of a benchmark that has sections, each run over seeds."""

import argparse
from importlib import import_module

from threadpoolctl import threadpool_limits

from limen_core.fast import keep_freed_memory
from testbed.generated import FIRST_REPORTED_SEED


def parser_for(description, sections, seeds):
    resuming = "It resumes from benchmarks/.cache. Delete that folder after a change to Limen."
    parser = argparse.ArgumentParser(description=description, epilog=resuming)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(sections)}; by default, all")
    parser.add_argument("--seeds", type=int, default=seeds, help="how many, for each problem")
    parser.add_argument(
        "--first-seed", type=int, default=FIRST_REPORTED_SEED, help="lower ones are for development"
    )
    parser.add_argument("--problems", nargs="+", help="only these problems, or families")
    return parser


def run_chosen(parser, package, sections):
    """`sections` names a module of `package` for each, and after a colon its function, or `run`.

    A module is imported only if it is asked for, since some need peers.
    """
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"there is no section {min(unknown)!r}")
    keep_freed_memory()
    for name in options.sections or sections:
        module, _, function = sections[name].partition(":")
        run = getattr(import_module(f"{package}.{module}"), function or "run")
        with threadpool_limits(1):  # which reaches only the pools that are already loaded
            run(options)

"""Every path's speed beside its peer: `python -m benchmarks.speed [SECTION ...]`.

Needs the `bench` extra, `wrk`, Chromium and Git's history. All is on one thread, and on loopback.
"""

import argparse
import os
from importlib import import_module

from threadpoolctl import threadpool_limits

from benchmarks.harness import DATABASES
from benchmarks.speed import (
    conditions,
    features,
    growth,
    interfaces,
    large_sets,
    release,
    serving,
    studies,
    surrogates,
    tables,
)
from limen_core.fast import keep_freed_memory

IN_PROCESS = {
    "fit": surrogates.fit,
    "auto": surrogates.auto,
    "predict": surrogates.predict,
    "tables": tables.models,
    "large-study": large_sets.many_rows,
    "inputs": large_sets.many_inputs,
    "most-inputs": large_sets.most_inputs,
    "growth": growth.in_core,
    "conditions": conditions.growth,
}
SERVED = {
    "steps": studies.steps,
    "release": release.steps,
    "open-page": studies.with_the_page_open,
    "features": features.questions_and_explanations,
    "requests": serving.requests,
    "bulk": serving.bulk,
    "idle": serving.idle,
    "interfaces": interfaces.every_feature,
    "outputs": large_sets.many_outputs,
    "storage": growth.in_storage,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=", ".join([*IN_PROCESS, *SERVED]))
parser.add_argument("--database", choices=DATABASES, default=DATABASES[0])
options = parser.parse_args()
if unknown := set(options.sections) - {*IN_PROCESS, *SERVED}:
    parser.error(f"there is no section {min(unknown)!r}")
# The limit reaches only those thread pools that are already loaded.
os.environ["RAYON_NUM_THREADS"] = "1"  # egobox's
for peer in ("pylibkriging", "openturns", "sklearn.gaussian_process", "torch"):
    import_module(peer)
keep_freed_memory()
with threadpool_limits(1):
    for name in options.sections or [*IN_PROCESS, *SERVED]:
        IN_PROCESS[name]() if name in IN_PROCESS else SERVED[name](options.database)

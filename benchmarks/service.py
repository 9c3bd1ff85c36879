"""A real service for the benchmarks."""

from benchmarks.harness import running_service
from tests.support.postgres import Postgres, free_port
from tests.support.service import LIMEN, TOKEN, Process, Service, children_of, eventually

__all__ = [
    "LIMEN",
    "TOKEN",
    "Postgres",
    "Process",
    "Service",
    "children_of",
    "eventually",
    "free_port",
    "running_service",
]

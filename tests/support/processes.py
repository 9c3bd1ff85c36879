"""The processes of a running service."""

from contextlib import suppress

import psutil


def workers_of(service):
    found = []
    for child in psutil.Process(service.popen.pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "limen_app.worker" in " ".join(child.cmdline()) else []
    return found


def has_ended(process):
    """An orphan stays a zombie in a container that has no init."""
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True

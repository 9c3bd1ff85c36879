"""Clocks for a noisy machine."""

import multiprocessing
import time
import warnings


def once(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def best(work, *arguments):
    """The least of up to seven times, as many as start within three seconds, and the result."""
    runs = []
    while len(runs) < 7 and sum(seconds for seconds, _ in runs) < 3:
        runs.append(once(work, *arguments))
    return min(runs, key=lambda run: run[0])


def within(patience, work):
    """The seconds that `work` takes in a child process, or None if that must be stopped."""
    context = multiprocessing.get_context("fork")
    seconds = context.Value("d", 0.0)

    def run():
        with warnings.catch_warnings(action="ignore"):
            seconds.value = once(work)[0]

    (child := context.Process(target=run)).start()
    child.join(patience)
    child.kill()
    child.join()
    if child.exitcode > 0:
        raise RuntimeError("The peer failed.")
    return seconds.value or None

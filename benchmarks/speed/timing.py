"""Clocks for a noisy machine."""

import multiprocessing
import time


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
    """Whether `work` ends in so many seconds. It runs in a child process, which can be stopped."""
    (child := multiprocessing.get_context("fork").Process(target=work)).start()
    child.join(patience)
    child.kill()
    child.join()
    if child.exitcode > 0:
        raise RuntimeError("The peer failed.")
    return child.exitcode == 0

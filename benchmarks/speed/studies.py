"""Choosing points, in `core` and over HTTP."""

import itertools
import json
import shutil
import socket
import time
from contextlib import ExitStack

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.accuracy import peers
from benchmarks.accuracy.problems import from_library
from benchmarks.harness import reference_designs, running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import split_of
from benchmarks.speed.timing import best, once
from testbed import studies
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, step


def _step_times(each_step, count):
    return [once(next, each_step)[0] for _ in range(count + 1)][1:]


def _study_of(client, design, budget):
    samples = client.create_sample_set("branin", UNIT_SQUARE, ["f"])
    samples.upload(design, branin(design))
    return samples.create_study(10, budget=budget)


def _at_once(service, study, count):
    """Bare sockets, so that the time is the service's and not this process's."""
    request = (
        f"POST {study.path}/ask HTTP/1.1\r\nHost: limen\r\nConnection: close\r\n"
        f"Authorization: Bearer {service.token}\r\n\r\n"
    )
    with ExitStack() as stack:
        address = "127.0.0.1", service.port
        lines = [stack.enter_context(socket.create_connection(address)) for _ in range(count)]
        for line in lines:
            line.sendall(request.encode())
        replies = [line.makefile("rb").read().partition(b"\r\n\r\n")[2] for line in lines]
    assert len({json.loads(reply)["trials"][0]["id"] for reply in replies}) == count


def steps(database):
    heading("Choose the next point", ["Path", "Seconds", "Ratio", "To"])
    designs, goal = reference_designs(2)[40:46], (studies.below(10), studies.unit_cube(2))
    runs = [_step_times(studies.steps(branin, *goal, design, 30), 20) for design in designs]
    core = np.mean(runs[1:])
    row("Branin step in `core`", core, "", "")

    split = split_of("Borehole", 500)
    goal = studies.below(np.median(split.y)), studies.unit_cube(8)
    times = _step_times(studies.steps(from_library("Borehole")[0], *goal, split.x, 600), 31)
    theirs = best(peers.libkriging, split.x, split.y, False)[0]
    for label, ours in (("First step", times[0]), ("Later step", np.mean(times[1:]))):
        row(f"{label}, 500 samples, 8 inputs", ours, ours / theirs, "one libKriging fit")

    with running_service(database) as service:
        made = [_study_of(service.client, design, 30) for design in designs]
        served = np.mean([[once(step, study)[0] for _ in range(20)] for study in made][1:])
        row("Branin ask and tell over HTTP", served, served / core, "the step in `core`")

        def median_time(ask):
            made = [_study_of(service.client, design, 200) for design in designs]
            for study, _ in itertools.product(made, range(5)):
                step(study)
            return np.median([once(ask, study)[0] for study in made])

        one = median_time(lambda study: _at_once(service, study, 1))
        batch = median_time(lambda study: study.ask(64))
        burst = median_time(lambda study: _at_once(service, study, 64))
        row("An ask for 64 points", batch, batch / one, "one ask")
        row("64 simultaneous asks", burst, burst / one, "one ask")


def with_the_page_open(database):
    columns = ["Between steps", "Mean step alone, s", "With the page open, over that", "Median"]
    heading("A Branin ask and tell while a browser shows the study", columns)
    with running_service(database) as service, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def times(design, pause, watched):
            step(study := _study_of(service.client, design, 30))
            if watched:
                page.goto(service.client.sign_in_link(study))
                page.locator("figure img:visible").nth(1).wait_for(timeout=120_000)
            seconds = [time.sleep(pause) or once(step, study)[0] for _ in range(15)]
            page.goto("about:blank")
            study.delete()
            return seconds

        for pause, designs in (0, reference_designs(2)[40:43]), (1, reference_designs(2)[43:44]):
            each = [[times(design, pause, watched) for watched in (0, 1)] for design in designs]
            alone, watched = np.swapaxes(each, 0, 1)
            ratios = (of(watched) / of(alone) for of in (np.mean, np.median))
            row(f"{pause} s", alone.mean(), *ratios)

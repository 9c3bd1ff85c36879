"""A small study's step and a heartbeat, alone and beside readers that keep the service busy.

python -m benchmarks.beside_readers [sqlite | postgresql]
"""

import asyncio
import multiprocessing
import sys
import time
from contextlib import contextmanager

import httpx
import numpy as np

from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE

READERS, STEPS, HEARTBEATS = 80, 20, 5


def sample_set(client, rows, outputs=1):
    x = np.random.default_rng(0).random((rows, 2))
    samples = client.create_sample_set("branin", UNIT_SQUARE, [f"f{j}" for j in range(outputs)])
    samples.upload(x, np.outer(branin(x), np.arange(1, outputs + 1)))
    return samples


def simulate(service):
    """The seconds of each ask with its tell, and of each heartbeat, in a new small study."""
    study, steps, heartbeats = sample_set(service.client, 12).create_study(10, budget=99), [], []

    def timed(path, **body):
        reply = service.http.post(path, json=body).raise_for_status()
        return reply.json(), reply.elapsed.total_seconds()

    for _ in range(STEPS):
        asked, asking = timed(f"{study.path}/ask")
        (trial,) = asked["trials"]
        for _ in range(HEARTBEATS):
            time.sleep(0.01)
            heartbeats.append(timed(f"/v1/trials/{trial['id']}/heartbeat")[1])
        y = branin(np.array([list(trial["x"].values())]))[0]
        steps.append(asking + timed(f"/v1/trials/{trial['id']}/tell", y=y)[1])
    return steps, heartbeats


def _read(url, token, count, request, answered):
    async def repeat():
        reader = httpx.AsyncClient(
            base_url=url, headers=headers, timeout=600, trust_env=False, verify=False
        )
        prepared = reader.build_request(**request)
        while True:
            (await reader.send(prepared)).raise_for_status()
            answered.value += 1

    async def together():
        async with asyncio.timeout(600):
            await asyncio.gather(*(repeat() for _ in range(count)))

    headers = {"Authorization": f"Bearer {token}"}
    asyncio.run(together())


@contextmanager
def reading(service, count, request):
    """Keeps `count` requests open, from another process, as if from another machine."""
    answered = multiprocessing.Value("i")
    arguments = service.url, service.token, count, request, answered
    (readers := multiprocessing.Process(target=_read, args=arguments, daemon=True)).start()
    try:
        while not answered.value and readers.is_alive():
            time.sleep(0.1)
        yield answered
        assert readers.is_alive(), "A reader was refused."
    finally:
        readers.kill()
        readers.join()


def loads(client):
    watched, wide = sample_set(client, 40), sample_set(client, 20, outputs=100)
    model, study = watched.train(), watched.create_study(10)
    points = np.random.default_rng(1).random((100_000, 2)).tolist()

    def get(url):
        return {"method": "GET", "url": url}

    def post(model, **body):
        return {"method": "POST", "url": f"{model.path}/predictions", "json": body}

    return {
        "80 plots of a model": (READERS, get(f"{model.path}/plots/response.png")),
        "80 maps of a study": (READERS, get(f"{study.path}/plots/map.png")),
        "80 pages": (READERS, get(f"/fragments/page?study={study.id}")),
        "80 exports of 20,000 rows": (
            READERS,
            get(f"{sample_set(client, 20_000).path}/samples.csv"),
        ),
        "80 predictions at one point": (READERS, get(f"{model.path}/predictions?x=0.1,0.2")),
        "8 predictions at 100,000 points": (8, post(model, x=points)),
        "10,000 points × 100 outputs, with components": (
            1,
            post(wide.train(method="kriging"), x=points[:10_000], components=True),
        ),
    }


def main(database="sqlite"):
    columns = ["Beside", "Step, ms", "Times its usual", "Longest"]
    columns += ["Heartbeat, ms", "Times its usual", "Longest", "Readers' replies a second"]
    with running_service(database) as service:
        prepared = loads(service.client)
        simulate(service)  # compiles the loops
        heading(f"Medians of {STEPS} steps and {STEPS * HEARTBEATS} heartbeats", columns)
        for name, (count, request) in prepared.items():
            usual, cells = simulate(service), []
            with reading(service, count, request) as answered:
                before, started = answered.value, time.perf_counter()
                busy = simulate(service)
                rate = (answered.value - before) / (time.perf_counter() - started)
            for alone, beside in zip(usual, busy, strict=True):
                median = np.median(beside)
                cells += [1000 * median, median / np.median(alone), round(1000 * max(beside))]
            row(name, *cells, rate)
            time.sleep(6)  # until the service has dropped what the readers left


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The API's memory and `/health`, while every route that has a body gets the largest ones.

    python -m benchmarks.large_bodies [WORD ...]    # only the cases that have every word

The API and each of its children may take 2 GiB. The peak is what they hold together.
"""

import io
import resource
import sys
import threading
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial

import httpx
import numpy as np
import psutil
from openpyxl import Workbook

from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from limen_app import limits

CAP = 2 * 2**30
FULL, ROWS = limits.BODY_BYTES - 1000, limits.ROWS_PER_REQUEST
INPUTS, OUTPUTS = "abcdefghij", "klmnopqrst"
NAMES = INPUTS + OUTPUTS  # with a million rows, the most values that a request may hold


def repeated(start, item, end, size=FULL):
    return start + item * ((size - len(start) - len(end)) // len(item)) + end


def unknown_fields(size=FULL, value=b"0"):
    count = min(size // (12 + len(value)), 3 * ROWS if value == b"{}" else size)
    return b'{"y":1%s}' % b"".join(b',"k%d":%s' % (index, value) for index in range(count))


def rows_of(point, count=ROWS):
    return b"[%s]" % b",".join([point] * count)


def listed(names):
    return b"[%s]" % b",".join([b"0.125"] * len(names))


def named(names):
    return b"{%s}" % b",".join(b'"%c":0.5' % name for name in names.encode())


def table(names=NAMES, cell=b"0.125", delimiter=b",", last=b""):
    header = delimiter.join(name.encode() for name in names) + b"\n"
    first, line = (delimiter.join([text] * len(names)) + b"\n" for text in (b"1", cell))
    return header + first + line * (ROWS - 2) + (line[: -len(cell) - 1] + last if last else line)


def json_columns():
    return b"{%s}" % b",".join(b'"%c":%s' % (name, rows_of(b"0.125")) for name in NAMES.encode())


def comments():
    """Each of the first lines may be the header, and no row ever comes."""
    titles = b"".join(b"# %s t%d\n" % (" ".join(NAMES).encode(), index) for index in range(199))
    return repeated(titles, b"#%s\n" % (b" x" * 60), b"")


def workbook(cells):
    (book := Workbook()).active.append(list(NAMES))
    book.save(small := io.BytesIO())
    with (
        zipfile.ZipFile(small) as source,
        zipfile.ZipFile(large := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in source.namelist():
            archive.writestr(
                name, source.read(name).replace(b"</sheetData>", cells + b"</sheetData>")
            )
    return large.getvalue()


def full_workbook():
    first, other = (
        b"<row>%s</row>" % (b"<c><v>%s</v></c>" % v * len(NAMES)) for v in (b"1", b".5")
    )
    return workbook(first + other * (limits.WORKBOOK_CELLS // len(NAMES) - 2))


def array(shape, dtype):
    np.save(file := io.BytesIO(), np.zeros(shape, dtype))
    return file.getvalue()


FIELDS = {
    "unknown fields, 36 MiB": partial(unknown_fields, 36 * 2**20),
    "unknown fields, 1 MiB": partial(unknown_fields, limits.FIELDS_BYTES),
    "19,000 unknown fields": partial(unknown_fields, 13 * 19_000),
    "empty lists, 1 MiB": partial(repeated, b'{"y":[', b"[],", b"0]}", limits.FIELDS_BYTES),
    "escapes, 1 MiB": partial(repeated, b'{"name":"', b'\\"', b"", limits.FIELDS_BYTES),
    "19,000 wrong items": lambda: (
        b'{"outputs":%s,"input":%s,"correlation":%s,"x":%s}' % ((rows_of(b"0", 4_750),) * 4)
    ),
}
INVALID_JSON = {
    "unknown fields, 128 MiB": unknown_fields,
    "unknown fields that are objects": partial(unknown_fields, value=b"{}"),
    "one point of 20,000,000 values": lambda: b'{"x":[[%s]]}' % rows_of(b"0.125", 20 * ROWS),
    "texts that never repeat": lambda: (
        b'{"x":[%s0]}' % b"".join(b'"%x",' % index for index in range(14 * ROWS))
    ),
}
POINTS = {
    "valid: 10,000,000 predictions": lambda: b'{"x":%s}' % rows_of(listed(INPUTS)),
    "valid: the same by name": lambda: b'{"x":%s}' % rows_of(named(INPUTS)),
    **INVALID_JSON,
}
SAMPLES = {
    "valid: 20,000,000 values": lambda: b'{"x":%s,"y":%s}' % ((rows_of(listed(INPUTS)),) * 2),
    "valid: 128 MiB by name": lambda: (
        b'{"x":%s,"y":%s}' % (rows_of(named(INPUTS)), rows_of(named(OUTPUTS[:6])))
    ),
    **INVALID_JSON,
}
FILES = {
    "valid: CSV of 20,000,000 values": table,
    "valid: decimal commas": partial(table, cell=b"0,125", delimiter=b";"),
    "valid: JSON records": lambda: rows_of(named(NAMES), 800_000),
    "valid: JSON columns": json_columns,
    "valid: workbook of 3,000,000 cells": full_workbook,
    "CSV with a bad last cell": partial(table, last="\N{BOMB}".encode()),
    "CSV of long lines": partial(repeated, b"", b"ab," * 40_000 + b"\n", b""),
    "CSV of comments": comments,
    "CSV with one endless row": partial(
        repeated, ",".join(NAMES).encode() + b"\n", b"ab," * 999 + b'"\n",', b""
    ),
    "workbook with one endless row": lambda: workbook(b"<row>%s</row>" % (b"<c/>" * 16_000_000)),
    "unknown fields, 128 MiB": unknown_fields,
}
ARRAYS = {
    "valid: 10,000,000 predictions": partial(array, (ROWS, len(INPUTS)), float),
    "128 MiB of bytes": partial(array, (FULL // len(INPUTS), len(INPUTS)), np.int8),
    "no array": partial(bytes, FULL),
}
_NEW_SET = "&".join(
    [
        *(f"outputs={name}" for name in OUTPUTS),
        *(f'declare={{"name":"{name}","lower":0,"upper":1}}' for name in INPUTS),
    ]
)
JSON, CSV = "application/json", "text/csv"
# Every other route with a body is found in the OpenAPI document, and gets FIELDS.
LARGE = [
    ("/v1/sample-sets/{sample_set_id}/samples", JSON, SAMPLES),
    ("/v1/sample-sets/{sample_set_id}/samples", CSV, FILES),
    (f"/v1/sample-sets/from-file?{_NEW_SET}", CSV, FILES),
    ("/fragments/preview?file=runs.csv", CSV, FILES),
    ("/v1/models/{model_id}/predictions", JSON, POINTS),
    ("/v1/models/{model_id}/predictions.csv", CSV, FILES),
    ("/v1/models/{model_id}/predictions.npy", JSON, ARRAYS),
    ("/v1/studies/{study_id}/predictions", JSON, POINTS),
    ("/v1/studies/{study_id}/predictions.csv", CSV, FILES),
]


class Load:
    """A capped service with a model and a study, which takes bodies and is watched meanwhile."""

    def __init__(self, service):
        self.service, self.api = service, psutil.Process(service.popen.pid)
        samples = self.new_set()
        x = np.random.default_rng(0).random((15, len(INPUTS)))
        samples.upload(x, x + x.mean(axis=1, keepdims=True))
        conditions = [{"output": name, "threshold": 1.5} for name in OUTPUTS]
        body = {"sample_set_id": samples.id, "conditions": conditions}
        study = service.http.post("/v1/studies", json=body).json()["id"]
        (trial,) = service.http.post(f"/v1/studies/{study}/ask?wait=600").json()["trials"]
        service.http.get(f"/v1/studies/{study}/estimate?wait=600").raise_for_status()
        model = samples.train(method="kriging").id
        self.ids = {"study_id": study, "trial_id": trial["id"], "model_id": model}
        self.ids |= {"row": 1, "operation": "Evaluate"}
        for process in self.processes():
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (CAP, CAP))

    def new_set(self):
        inputs = dict.fromkeys(INPUTS, (0, 1))
        return self.service.client.create_sample_set("large", inputs, list(OUTPUTS))

    def processes(self):
        found = [self.api]
        for child in self.api.children():
            with suppress(psutil.Error):
                found += [child] * ("limen_app.offload" in " ".join(child.cmdline()))
        return found

    def ordinary_routes(self):
        large = {path.partition("?")[0] for path, _, _ in LARGE}
        yield from (
            ("POST", path) for path in ("/sign-in", "/fragments/models/{model_id}/prediction")
        )
        for path, operations in self.service.http.get("/openapi.json").json()["paths"].items():
            for method, operation in operations.items():
                if "requestBody" in operation and path not in large:
                    yield method.upper(), path

    def report(self, route, case, requests):
        """Sends all of the requests at once."""
        ids = self.ids | {"sample_set_id": self.new_set().id}

        def send(request):
            method, path, kind, content = request
            route, mark, query = path.partition("?")
            options = {"content": io.BytesIO(content), "headers": {"Content-Type": kind}}
            url = route.format(**ids) + mark + query
            with self.service.http.stream(method, url, timeout=1800, **options) as reply:
                for _ in reply.iter_raw():
                    pass
            return reply.status_code

        with self.watched() as peaks, ThreadPoolExecutor(len(requests)) as senders:
            started = time.perf_counter()
            statuses = Counter(senders.map(send, requests))
            seconds = time.perf_counter() - started
        shown = ", ".join(f"{n} × {s}" if n > 1 else str(s) for s, n in sorted(statuses.items()))
        mebibytes = peaks["api"] >> 20, peaks["all"] >> 20
        row(route.partition("?")[0], case, shown, seconds, *mebibytes, peaks["health"])

    @contextmanager
    def watched(self):
        peaks, done = Counter(), threading.Event()

        def watch_memory():
            while not done.wait(0.02):
                with suppress(psutil.Error):
                    api, *children = (process.memory_info() for process in self.processes())
                    # The children share the API's libraries.
                    held = api.rss + sum(child.rss - child.shared for child in children)
                    peaks["api"], peaks["all"] = max(peaks["api"], api.rss), max(peaks["all"], held)

        def watch_health():
            with httpx.Client(base_url=self.service.url, timeout=120, trust_env=False) as http:
                while True:
                    seconds = http.get("/health").raise_for_status().elapsed.total_seconds()
                    peaks["health"] = max(peaks["health"], seconds)
                    if done.wait(0.02):
                        return

        with ThreadPoolExecutor() as watchers:
            watching = [watchers.submit(watch) for watch in (watch_memory, watch_health)]
            try:
                yield peaks
            finally:
                done.set()
        for future in watching:
            future.result()


def cases(load):
    """Each case's route and name, and a function that makes its requests."""
    fields = [cache(make) for make in FIELDS.values()]
    for method, path in load.ordinary_routes():
        yield (
            path,
            f"{len(fields)} kinds of invalid fields, 8 of each at once",
            lambda m=method, p=path: [(m, p, JSON, make()) for make in fields] * 8,
        )
    for path, kind, bodies in LARGE:
        for name, make in bodies.items():
            yield path, name, lambda p=path, k=kind, make=make: [("POST", p, k, make())]
    for name, place in (("first", 0), ("last", -1)):
        yield (
            "Those nine together",
            f"the {name} case of each, at once",
            lambda at=place: [
                ("POST", p, k, list(bodies.values())[at]()) for p, k, bodies in LARGE
            ],
        )


def main(words):
    columns = ["Route", "Body", "Status", "Seconds", "API, MiB", "With children", "Longest /health"]
    with running_service("sqlite") as service:
        load = Load(service)
        heading("The largest bodies, under a 2 GiB cap", columns)
        for route, case, requests in cases(load):
            if all(word in f"{route} {case}" for word in words):
                load.report(route, case, requests())
        assert "Traceback" not in service.log, service.log


if __name__ == "__main__":
    main(sys.argv[1:])

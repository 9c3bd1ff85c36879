"""Past each stated limit, a service with little memory and time refuses, and names the limit."""

import io
import resource
import zipfile

import numpy as np
import pytest
from openpyxl import Workbook
from sqlalchemy import insert, select

from limen_app import limits
from limen_app.models.tables import Model
from limen_app.storage.database import Database
from limen_app.studies.tables import Ask
from testbed.problems import branin_set, refusal
from testbed.service import Service

NEARLY_FULL = limits.BODY_BYTES - 100
SPARE_BYTES, CPU_SECONDS = 3 * 2**29, 120


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("capped"), workers=0) as service:
        with open(f"/proc/{service.popen.pid}/statm") as usage:  # noqa: PTH123
            used = int(usage.read().split()[5]) * resource.getpagesize()
        resource.prlimit(service.popen.pid, resource.RLIMIT_DATA, (used + SPARE_BYTES,) * 2)
        resource.prlimit(service.popen.pid, resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        yield service
    assert "Traceback" not in service.log


def filled(start, item, end=b""):
    return start + item * (NEARLY_FULL // len(item)) + end


def workbook_bomb():
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", "")
        archive.writestr("xl/worksheets/sheet1.xml", bytes(limits.WORKBOOK_BYTES + 1))
    return stream.getvalue()


def endless_row():
    Workbook().save(empty := io.BytesIO())
    row = b"<row>%s</row></sheetData>" % (b"<c/>" * 15_000_000)
    with (
        zipfile.ZipFile(empty) as source,
        zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in source.namelist():
            book.writestr(name, source.read(name).replace(b"</sheetData>", row))
    return stream.getvalue()


def sparse_records():
    names = ",".join(f'"c{index}":1' for index in range(900))
    return b'[{"a":0,"b":0,"f":0,%s}%s]' % (names.encode(), b',{"a":0}' * 100_000)


BODIES = {
    "body": ("json", lambda: bytes(limits.BODY_BYTES + 1), "128 MiB"),
    "chunked body": ("json", lambda: (bytes(2**20) for _ in range(129)), "128 MiB"),
    "JSON rows": ("json", lambda: filled(b'{"x":[', b"[],", b"[]]}"), "1,000,000 rows"),
    "JSON values": ("json", lambda: filled(b'{"x":[', b"0.1,", b"0]}"), "20,000,000 values"),
    "bare rows": ("json", lambda: b'{"y":[],"x":[%s0]}' % (b"0," * 10**6), "1,000,000 rows"),
    "records": ("csv", lambda: filled(b"[", b'{"a":0},', b"{}]"), "1,000,000 rows"),
    "sparse records": ("csv", sparse_records, "20,000,000 values"),
    "lines": ("csv", lambda: filled(b"a,b,f\n", b"0,0,0\n"), "1,000,000 rows"),
    "one row more": ("csv", lambda: b"a,b,f\n" + b"0,0,0\n" * 1_000_001, "1,000,000 rows"),
    "one line": ("csv", lambda: filled(b"a,b,f\n", b"10,"), "1,000,000 characters"),
    "workbook": ("csv", workbook_bomb, "64 MiB"),
    "workbook of one row": ("csv", endless_row, "768 MiB"),
    "row of many lines": (
        "csv",
        lambda: b"a,b,f\n" + (b"10," * 999 + b'"\n",') * 999,
        "1,000,000 characters",
    ),
    "names": ("json", lambda: b"{%s}" % b",".join(b'"%d":0' % k for k in range(20_001)), "names"),
}


@pytest.mark.parametrize("case", BODIES)
def test_too_much_content(capped, case):
    kind, content, words = BODIES[case]
    samples = branin_set(capped.client, 0)
    headers = {"Content-Type": {"csv": "text/csv", "json": "application/json"}[kind]}
    reply = capped.http.post(f"{samples.path}/samples", content=content(), headers=headers)
    assert words in refusal(reply, 413)
    assert samples.refresh().info["sample_count"] == 0


@pytest.mark.parametrize(("inputs", "outputs", "words"), [(201, 1, "200"), (1, 101, "100")])
def test_too_many_columns(capped, inputs, outputs, words):
    body = {
        "inputs": [{"name": f"x{j}", "lower": 0, "upper": 1} for j in range(inputs)],
        "outputs": [{"name": f"y{j}"} for j in range(outputs)],
    }
    assert f"at most {words}" in refusal(capped.http.post("/v1/sample-sets", json=body), 422)


def test_a_set_too_large_for_a_model_is_still_stored_and_exported(capped):
    samples = branin_set(capped.client, 0)
    x = np.random.default_rng(0).random((limits.SAMPLES_PER_MODEL + 1, 2))
    samples.upload(x, x.sum(axis=1))
    for path, fields in (("/v1/models", {}), ("/v1/studies", {"threshold": 1})):
        reply = capped.http.post(path, json={"sample_set_id": samples.id, **fields})
        assert "at most 250,000" in refusal(reply, 422)
    exported = capped.http.get(f"{samples.path}/samples.csv").text.splitlines()
    assert np.array_equal(np.loadtxt(exported[1:], delimiter=",")[:, 1:3], x)


def multiply(service, kind, id, total):
    """Copies a queued row, since asking for thousands takes a while."""
    database = Database(f"sqlite:///{service.folder / 'limen.db'}")
    with database.write() as session:
        row = session.execute(select(kind.__table__).where(kind.id == id)).mappings().one()
        copies = [{**row, "id": f"copy_{index:016}"} for index in range(total - 1)]
        session.execute(insert(kind.__table__), copies)
    database.close()


def test_too_much_queued_work(capped):
    samples = branin_set(capped.client)
    ask = f"{samples.create_study(10).path}/ask?wait=0"
    assert "at most 1000" in refusal(capped.http.post(ask, json={"count": 1001}), 422)
    for path, body, kind, limit in (
        (ask, {}, Ask, limits.QUEUED_ASKS),
        ("/v1/models", {"sample_set_id": samples.id}, Model, limits.QUEUED_MODELS),
    ):
        multiply(capped, kind, capped.http.post(path, json=body).json()["id"], limit - 1)
        assert capped.http.post(path, json=body).is_success
        assert f"At most {limit:,}" in refusal(capped.http.post(path, json=body), 429)

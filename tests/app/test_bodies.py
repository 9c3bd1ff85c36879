"""Each route has a limit that suits it, and large content is handled a block at a time."""

import io
import json

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limen_app import documents, limits, packed_rows
from limen_app.errors import InvalidError
from limen_app.sample_sets.schemas import NewSamples
from testbed.problems import UNIT_SQUARE, branin_set, design, refusal

TAKE_ROWS = (
    "/samples",
    "/from-file",
    "/preview",
    "/scenarios",
    "/predictions",
    "/predictions.csv",
    "/predictions.npy",
)


def unknown_fields(count):
    return b'{"y":1%s}' % b"".join(b',"k%d":0' % index for index in range(count))


@pytest.fixture(scope="module")
def model(sqlite_service):
    return branin_set(sqlite_service.client).train()


@pytest.fixture(scope="module")
def routes(sqlite_service, model):
    """Every route that has a body, with real ids."""
    study = branin_set(sqlite_service.client).create_study(10)
    ids = {"study_id": study.id, "trial_id": study.ask().trials[0].id, "model_id": model.id}
    ids |= {"sample_set_id": study.info["sample_set_id"], "row": 1, "operation": "Evaluate"}
    paths = sqlite_service.http.get("/openapi.json").json()["paths"]
    found = [(m, path) for path in paths for m in paths[path] if "requestBody" in paths[path][m]]
    found += [("post", "/fragments/models/{model_id}/prediction"), ("post", "/sign-in")]
    return [(method, path.format(**ids)) for method, path in found]


def test_a_route_without_rows_refuses_many_bytes_or_values(sqlite_service, routes):
    bodies = {"1 MiB": bytes(limits.FIELDS_BYTES + 1), "20,000 values": unknown_fields(20_001)}
    for method, path in routes:
        for words, body in bodies.items() if not path.endswith(TAKE_ROWS) else ():
            reply = sqlite_service.http.request(method, path, content=body)
            assert reply.status_code == (400 if "umbridge" in path else 413), path
            assert ("1,024 bytes" if path == "/sign-in" else words) in reply.text


def test_millions_of_unknown_fields_take_none_of_the_apis_memory(sqlite_service, routes):
    api, huge = psutil.Process(sqlite_service.popen.pid), unknown_fields(3_000_000)
    before = api.memory_info().rss
    for method, path in routes:
        query = {"outputs": "f"} if path.endswith("from-file") else {}
        for body in [huge, *[unknown_fields(19_000)] * 5]:
            reply = sqlite_service.http.request(method, path, content=body, params=query)
            # A preview answers with the reason for a refusal.
            assert reply.status_code in (400, 413, 422) or reply.json()["problem"], path
            assert len(reply.content) < 2000
    assert api.memory_info().rss < before + 50 * 2**20


def test_a_long_reason_full_of_commas_is_cut_and_not_refused(sqlite_service):
    (trial,) = branin_set(sqlite_service.client, 0).create_study(10).ask().trials
    body = {"failed": True, "reason": '["1", {\\' * 50_000}
    reply = sqlite_service.http.post(f"/v1/trials/{trial.id}/tell", json=body)
    assert reply.json()["reason"] == body["reason"][:2000]


def test_components_count_towards_the_size_of_a_reply(sqlite_service):
    names = [f"f{index}" for index in range(10)]
    samples = sqlite_service.client.create_sample_set("wide", UNIT_SQUARE, names)
    samples.upload(design(8), np.outer(design(8).sum(axis=1), range(1, 11)))
    body = b'{"components":true,"x":[%s[0,0]]}' % (b"[0,0]," * 999_999)
    members = ["kriging", "rbf", "prs", "svr", "sparse_polynomial"]
    path = f"{samples.train(method='eg', components=members).path}/predictions"
    assert "857,142 points" in refusal(sqlite_service.http.post(path, content=body), 413)


def test_many_points_get_the_same_answers_in_every_form(sqlite_service, model):
    x, path = np.random.default_rng(0).random((100_003, 2)), f"{model.path}/predictions"
    post = sqlite_service.http.post
    np.save(array := io.BytesIO(), x)
    records = np.load(io.BytesIO(post(f"{path}.npy", content=array.getvalue()).content))
    np.savetxt(text := io.BytesIO(), x, "%.17g", ",", header="a,b", comments="")
    table = post(f"{path}.csv", content=text.getvalue()).text.splitlines()
    padded = json.dumps({"x": x.tolist(), "components": True}).encode() + b" " * 2**24
    output = post(path, content=padded).json()["outputs"]["f"]
    assert np.array_equal(records["mean"][:, 0], output["mean"])
    assert np.array_equal(np.loadtxt(table[1:], delimiter=",")[:, 3], output["sd"])
    assert {len(part["weight"]) for part in output["components"].values()} == {len(x)}
    assert np.allclose(model.predict(x[-3:])["f"].mean, output["mean"][-3:])


@pytest.mark.parametrize("form", ["json", "csv", "columns"])
def test_a_fault_far_down_is_named_by_its_own_row(sqlite_service, form):
    a = [0.5] * 40_000 + ["soon", 0.5]
    body = {
        "json": json.dumps({"x": [[value, 0] for value in a], "y": a}) + " " * 2**24,
        "csv": "a,b,f\n" + "".join(f"{value},0,1\n" for value in a),
        "columns": json.dumps(dict.fromkeys("abf", a)),
    }[form]
    headers = {} if form == "json" else {"Content-Type": "text/csv"}
    path = f"{branin_set(sqlite_service.client, 0).path}/samples"
    detail = refusal(sqlite_service.http.post(path, content=body, headers=headers), 422)
    assert detail.startswith("Row 40001 (")
    assert "column 'a'" in detail


def test_a_set_that_is_read_in_blocks_leaves_out_its_excluded_rows(service):
    samples, x = branin_set(service.client, 0), np.random.default_rng(0).random((40_000, 2))
    samples.upload(x, x[:, 0])
    excluded = [1, 10_000, 10_001, 40_000]
    for row in excluded:
        service.http.patch(f"{samples.path}/samples/{row}", json={"excluded": True})
    lines = service.http.get(f"{samples.path}/samples.csv").text.splitlines()
    expected = np.delete(np.c_[1:40_001, x, x[:, 0]], np.subtract(excluded, 1), axis=0)
    assert np.array_equal(np.loadtxt(lines[1:], delimiter=","), expected)
    reply = service.http.post("/v1/models", json={"sample_set_id": samples.id, "method": "ues"})
    assert "are 39,996 at distinct points" in refusal(reply, 422)


TRICKY = st.text('x"\\[]{},: é', max_size=6)
VALUES = st.none() | st.floats(allow_nan=False) | TRICKY
POINTS = st.recursive(VALUES, lambda v: st.lists(v) | st.dictionaries(TRICKY, v), max_leaves=4)


@given(st.lists(POINTS), st.integers(0, 2100), st.sampled_from([None, 1]))
def test_packed_rows_are_those_of_a_whole_parse(points, plain, indent):
    document = {"y": [[0.5, "]"]] * plain + points, "x": points}
    rest, packed = packed_rows.take_rows(
        json.dumps(document, indent=indent).encode(), documents.parse
    )
    assert json.loads(rest) | {name: list(rows) for name, rows in packed.items()} == document
    assert all(len(rows) == len(document[name]) for name, rows in packed.items())


def test_bad_json_among_packed_rows_is_placed_in_the_whole_body():
    content = b'{"y":[],"x":[%s[oops]]}' % (b"[0],\n" * 5000) + b" " * 2**24
    with pytest.raises(InvalidError, match="line 5001"):
        list(documents.read(content, NewSamples).x)

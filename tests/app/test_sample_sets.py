import pytest

from limen_app import limits
from testbed.problems import UNIT_SQUARE, branin_set, refusal

A = {"name": "a", "lower": 0, "upper": 1}


@pytest.fixture
def samples(client):
    return client.create_sample_set("wing", UNIT_SQUARE, ["lift", "drag"])


def test_rows_by_order_by_name_and_from_a_table_come_back_exactly(http, samples):
    samples.upload([[0.1, 1 / 3], {"b": 1, "a": 0}], [[1e-300, None], {"drag": -2}])
    table = "drag,note,b,a,lift\n4,fine,0.5,0.25,\n"
    reply = http.post(
        f"{samples.path}/samples", content=table, headers={"content-type": "text/csv"}
    )
    assert reply.json() == {
        "added": 1,
        "first_row": 3,
        "sample_count": 3,
        "missing_results": {"lift": 1, "drag": 0},
        "ignored_columns": ["note"],
        "skipped_rows": [],
        "repeated_rows": 0,
        "notes": [],
    }
    assert [(row["x"], row["y"]) for row in samples.samples()] == [
        ({"a": 0.1, "b": 1 / 3}, {"lift": 1e-300, "drag": None}),
        ({"a": 0, "b": 1}, {"lift": None, "drag": -2}),
        ({"a": 0.25, "b": 0.5}, {"lift": None, "drag": 4}),
    ]


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        ("[0.5, true]", "[1, 2]", "Row 2 (x[1]), column 'b': true is not a number"),
        ('[0.5, "1"]', "[1, 2]", "column 'b': \"1\" is not a number"),
        ("[NaN, 0]", "[1, 2]", "column 'a': nan is not a finite number"),
        ("[null, 0]", "[1, 2]", "column 'a': null is not a number"),
        ("[0, 1.5]", "[1, 2]", "column 'b': 1.5 is outside its bounds [0, 1]"),
        (f"[0, {10**400}]", "[1, 2]", "is too large"),
        ("[0]", "[1, 2]", "Row 2 (x[1]): expected 2 values ('a', 'b'), but got 1"),
        ('{"a": 0}', "[1, 2]", "no value for 'b'"),
        ('{"a": 0, "b": 0, "c": 0}', "[1, 2]", "there is no column 'c'"),
        ("[0, 0]", "[1, Infinity]", "Row 2 (y[1]), column 'drag': inf"),
        ("[0, 0]", "[false, 1]", "column 'lift': false is not a number"),
        ("[0, 0]", "[1, 2], [3, 4]", "x has 2 rows, but y has 3"),
        ("[0, 0", "[1, 2]", "not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_named_and_nothing_is_stored(http, samples, x, y, words):
    body = f'{{"x": [[0, 0], {x}], "y": [[1, 2], {y}]}}'
    assert words in refusal(http.post(f"{samples.path}/samples", content=body), 422)
    assert samples.refresh().info["sample_count"] == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"inputs": [A | {"lower": 1}]}, "lower bound of 'a'"),
        ({"inputs": [A | {"upper": True}]}, "inputs[0].upper"),
        ({"inputs": [A | {"upper": 1e200}]}, "at most 1e+100"),
        ({"outputs": [{"name": "a"}]}, "'a' is used for 2 columns"),
        ({"outputs": [{"name": "f\0"}]}, "control characters"),
        ({"outputs": []}, "outputs"),
        ({"nmae": "wing"}, "nmae: there is no such field"),
    ],
)
def test_a_bad_declaration_is_named(http, change, words):
    body = {"inputs": [A], "outputs": [{"name": "f"}]} | change
    assert words in refusal(http.post("/v1/sample-sets", json=body), 422)


def test_json_is_read_whatever_curl_calls_it(http):
    body = '{"inputs": [{"name": "a", "lower": 0, "upper": %s}], "outputs": [{"name": "f"}]}'
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert http.post("/v1/sample-sets", content=body % 1, headers=form).status_code == 201
    assert "finite" in refusal(http.post("/v1/sample-sets", content=body % "NaN"), 422)
    assert "not JSON" in refusal(http.post("/v1/sample-sets", content=b"\xff"), 422)


def test_an_oversized_body_is_refused(http, samples):
    chunks = (b" " * 2**20 for _ in range(limits.BODY_BYTES // 2**20 + 1))
    assert "128 MiB" in refusal(http.post(f"{samples.path}/samples", content=chunks), 413)


def test_a_retried_upload_adds_its_rows_once(http, samples):
    def upload(value):
        body, key = {"x": [[0, 0]], "y": [[value, 0]]}, {"Idempotency-Key": samples.id}
        return http.post(f"{samples.path}/samples", json=body, headers=key)

    assert upload(1).json() == upload(1).json()
    assert "different request" in refusal(upload(2), 409)
    assert samples.refresh().info["sample_count"] == 1


def test_lists_are_paged(http, client):
    samples = branin_set(client, 5)
    first = http.get(f"{samples.path}/samples?limit=3").json()
    second = http.get(f"{samples.path}/samples?limit=3&offset={first['next_offset']}").json()
    assert [row["row"] for row in first["items"] + second["items"]] == [1, 2, 3, 4, 5]
    assert (second["total"], second["next_offset"]) == (5, None)
    assert client.sample_sets()[-1].id == samples.id


def test_a_set_is_deleted_only_once_nothing_uses_it(http, client):
    samples = branin_set(client)
    for user in (samples.train("prs"), samples.create_study(10)):
        assert user.id in refusal(http.delete(samples.path), 409)
        user.delete()
        assert user.id in refusal(http.get(user.path), 404)
    samples.delete()
    refusal(http.get(samples.path), 404)


@pytest.mark.parametrize("path", ["/v1/sample-sets/%00", "/v1/trials/none", "/v1/nothing"])
def test_what_does_not_exist_is_a_404(http, path):
    refusal(http.get(path), 404)


MIXED = {
    "rate": {"lower": 1e-6, "upper": 1, "scale": "log"},
    "plies": {"type": "integer", "lower": 1, "upper": 9},
    "alloy": {"categories": ["steel", "7075", "brass"]},
}


def test_mixed_inputs_and_noise_come_back_as_they_went_in(client, tmp_path):
    samples = client.create_sample_set("mixed", MIXED, ["f"])
    samples.upload([[1e-3, 2, "brass"]], [1], noise_sd=[0.5])
    (tmp_path / "runs.csv").write_text("alloy,rate,plies,f,f_noise_sd\n7075,1e-6,9,2,0.25\n")
    samples.upload_file(tmp_path / "runs.csv")
    assert [(list(row["x"].values()), row["noise_sd"]) for row in samples.samples()] == [
        ([1e-3, 2, "brass"], {"f": 0.5}),
        ([1e-6, 9, "7075"], {"f": 0.25}),
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x": [[1, 2.5, "steel"]]}, "'plies': 2.5 is not a whole number"),
        ({"x": [[1, 2, "tin"]]}, "'alloy': \"tin\" is not one of 'steel'"),
        ({"x": [[0, 2, "steel"]]}, "'rate': 0 is outside its bounds"),
        ({"noise_sd": [-1]}, "negative noise_sd"),
    ],
)
def test_values_must_suit_their_column(http, client, change, words):
    path = client.create_sample_set("mixed", MIXED, ["f"]).path
    body = {"x": [[1, 2, "steel"]], "y": [1]} | change
    assert words in refusal(http.post(f"{path}/samples", json=body), 422)

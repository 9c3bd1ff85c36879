import csv
import io
import secrets

import numpy as np
import pytest
import umbridge

from testbed.problems import branin_set, refusal, step
from tests.app.test_file_forms import ROWS, workbook

TEXT = {"content-type": "text/csv"}


def table(reply):
    assert reply.headers["content-type"].startswith("text/csv"), reply.text
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def from_file(http, content, **query):
    return http.post("/v1/sample-sets/from-file", content=content, params={"outputs": "f", **query})


def test_a_set_is_made_from_a_file_and_the_reply_says_what_was_understood(http):
    made = from_file(http, "Wing\nrun;a;f\n1;0,5;2\n2;1,5;\n", declare='{"name":"a","upper":2}')
    assert [(i["name"], i["lower"], i["upper"]) for i in made.json()["inputs"]] == [("a", 0.5, 2)]
    upload = made.json()["upload"]
    assert (upload["missing_results"], upload["ignored_columns"]) == ({"f": 1}, ["run"])
    assert "header is on line 2" in upload["notes"][0]
    assert http.get(made.headers["location"]).json()["sample_count"] == 2


def test_a_refused_file_leaves_no_set_behind(http):
    before = http.get("/v1/sample-sets").json()["total"]
    narrow = from_file(http, "a,f\n1,2\n3,4\n", declare='{"name": "a", "upper": 2}')
    assert "Row 2 (line 3), column 'a': 3 is outside" in refusal(narrow, 422)
    assert "a column for 'f'" in refusal(from_file(http, "a,g\n1,2\n3,4\n"), 422)
    assert "uper" in refusal(from_file(http, "a,f\n1,2\n3,4", declare='{"name":"a","uper":5}'), 422)
    assert http.get("/v1/sample-sets").json()["total"] == before


def test_the_same_file_twice_is_counted_and_can_be_refused_or_skipped(http):
    path = from_file(http, workbook(runs=ROWS)).headers["location"] + "/samples"
    grown = workbook(runs=[*ROWS, ROWS[1], [4, -5, 1]])

    def send(content, **query):
        return http.post(path, content=content, params=query)

    assert "already has 2 of these 4 rows" in refusal(send(grown, repeats="refuse"), 409)
    counts = ("added", "repeated_rows", "sample_count")
    assert list(map(send(grown, repeats="skip").json().get, counts)) == [2, 2, 4]
    assert list(map(send(grown, repeats="skip").json().get, counts)) == [0, 4, 4]
    assert list(map(send(grown).json().get, counts)) == [4, 4, 8]


def test_an_export_keeps_every_digit_is_no_formula_and_reads_back(http, client):
    inputs = {"=1+1": (-1, 1), "größe": {"categories": ["@a", "-45", "b;=c"]}}
    first, second = (client.create_sample_set("odd", inputs, ["+f"]) for _ in range(2))
    x = [[-1 / 3, "@a"], [0.1 + 0.2, "-45"], [1e-300, "b;=c"], [0, "@a"]]
    first.upload(x, [np.pi, None, -1e99, 0], noise_sd=[0.1, None, None, None])
    first.exclude(4)
    export = http.get(f"{first.path}/samples.csv")
    assert list(table(export)[0]) == ["row", "'=1+1", "größe", "'+f", "'+f_noise_sd"]
    assert table(export)[0]["größe"] == "'@a"
    http.post(f"{second.path}/samples", content=export.content, headers=TEXT).raise_for_status()
    assert second.samples() == first.samples()[:3]


def test_trials_are_exported_with_their_reasons_as_text(http, client):
    study = branin_set(client, 0).create_study(10)
    told = step(study)
    study.ask().trials[0].fail("=HYPERLINK(1)")
    done, failed = table(http.get(f"{study.path}/trials.csv"))
    assert (float(done["a"]), float(done["f"])) == (told.x["a"], told.info["y"]["f"])
    assert (failed["f"], failed["trial_reason"]) == ("", "'=HYPERLINK(1)")


@pytest.fixture(scope="module")
def model(service):
    return branin_set(service.client).train("kriging", name=f"model {secrets.token_hex(4)}")


def test_a_file_of_points_comes_back_as_a_table(http, client, model):
    points = "case;B;a\n007;0,25;0,5\nfar;2;0\n"
    rows = table(http.post(f"{model.path}/predictions.csv", content=points))
    expected = model.predict([[0.5, 0.25], [0, 2]])["f"]
    assert [float(row["f_mean"]) for row in rows] == expected.mean
    assert [(row["case"], row["extrapolation"]) for row in rows] == [("007", "0"), ("far", "1")]
    bad = http.post(f"{model.path}/predictions.csv", content="a,b\n\n1,inf\n")
    assert "Row 1 (line 3), column 'b'" in refusal(bad, 422)
    study = client.sample_set(model.info["sample_set_id"]).create_study(50)
    rows = table(http.post(f"{study.path}/predictions.csv", content=points))
    expected = study.predict([[0.5, 0.25], [0, 2]])["probability"]
    assert [float(row["probability"]) for row in rows] == expected


def test_a_name_serves_as_an_id_until_it_is_ambiguous(http, client):
    name = f"wing {secrets.token_hex(4)}"
    first = client.create_sample_set(name, {"a": (0, 1)}, ["f"])
    http.post(f"/v1/sample-sets/{name}/samples", json={"x": [0, 0.4, 1], "y": [0, 1, 3]})
    body = {"sample_set_id": name, "name": name}
    assert (
        http.post("/v1/studies", json=body | {"threshold": 1}).json()["sample_set_id"] == first.id
    )
    http.post("/v1/models", json=body | {"method": "kriging"})
    assert http.get(f"/v1/models/{name}?wait=60").json()["status"] == "ready"
    assert http.get(f"/v1/studies/{name}/estimate").json()["sample_count"] == 3
    second = client.create_sample_set(name, {"a": (0, 1)}, ["f"])
    assert f"{second.id}, {first.id}" in refusal(http.delete(f"/v1/sample-sets/{name}"), 409)


def test_the_real_umbridge_client_evaluates_a_model(service, model):
    url = service.url.replace("://", f"://limen:{service.token}@") + "/umbridge"
    remote = umbridge.HTTPModel(url, model.info["name"])
    assert model.id in umbridge.supported_models(url)
    assert (remote.get_input_sizes(), remote.get_output_sizes({"sd": True})) == ([2], [1, 1])
    assert (remote.supports_evaluate(), remote.supports_gradient()) == (True, False)
    expected = model.predict([[0.2, 0.7]])["f"]
    assert remote([[0.2, 0.7]], {"level": 3}) == [pytest.approx(expected.mean)]
    assert remote([[0.2, 0.7]], {"sd": True}) == [expected.mean, expected.sd]
    with pytest.raises(Exception, match="InvalidInput: The input must be one vector of 2"):
        remote([[0.2]])


@pytest.mark.parametrize(
    ("operation", "body", "kind"),
    [
        ("Evaluate", {"name": "absent", "input": [[0, 0]]}, "ModelNotFound"),
        ("Evaluate", {"input": 1}, "InvalidInput"),
        ("Gradient", {}, "UnsupportedFeature"),
    ],
)
def test_umbridge_errors_have_the_protocols_shape(http, operation, body, kind):
    reply = http.post(f"/umbridge/{operation}", json=body)
    assert (reply.status_code, reply.json()["error"]["type"]) == (400, kind)


def test_basic_credentials_open_only_umbridge(service, http):
    assert http.get("/umbridge/Info", auth=(service.token, "")).status_code == 200
    refusal(http.get("/umbridge/Info", auth=("limen", "wrong")), 401)
    refusal(http.get("/v1/models", auth=("limen", service.token)), 401)

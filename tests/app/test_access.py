import re
import stat

import httpx

from tests.support.problems import refusal
from tests.support.service import Service


def call(service, method, path, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.request(method, service.url + path, headers=headers, trust_env=False, **options)


def test_every_route_but_health_refuses_a_missing_or_wrong_token(service):
    paths = call(service, "GET", "/openapi.json").json()["paths"]
    assert call(service, "GET", "/health").json()["worker"] is True
    for path in paths.keys() - {"/health"}:
        for method in paths[path]:
            for token in (None, "wrong"):
                reply = call(service, method, re.sub(r"{\w+}", "1", path), token, content="{")
                assert "token" in refusal(reply, 401)


def test_a_link_signs_one_browser_in_and_is_no_token_itself(service):
    code = service.client.sign_in_link().partition("#code=")[2]
    refusal(call(service, "GET", "/v1/models", code), 401)
    token = call(service, "POST", "/sign-in", json={"code": code}).json()["token"]
    assert call(service, "GET", "/v1/models", token).status_code == 200
    refusal(call(service, "POST", "/sign-in", json={"code": code}), 401)


def test_the_first_start_makes_a_private_token_that_every_node_accepts(new_database, tmp_path):
    database = new_database()
    with Service(tmp_path / "first", database, workers=0, token=None) as first:
        assert stat.S_IMODE((first.folder / "token").stat().st_mode) == 0o600
        assert first.command("token").stdout.strip() == first.token
        assert first.token not in first.log
        second = Service(tmp_path / "second", database, workers=0, token=None)
        second.token = first.token
        with second:
            assert second.http.get("/v1/models").status_code == 200
            assert second.http.get("/health").json()["worker"] is False
    with Service(tmp_path / "first", database, workers=0, token="replacement") as third:
        assert third.http.get("/v1/models").status_code == 200
        refusal(call(third, "GET", "/v1/models", first.token), 401)

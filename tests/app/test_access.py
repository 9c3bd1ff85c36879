import re
import ssl
import stat

import httpx
import pytest
import trustme
from fastapi.routing import iter_route_contexts

from limen import Client
from limen_app.api import create_app
from limen_app.storage.database import Database
from testbed.problems import branin_set, refusal, simulate
from testbed.service import Service, eventually

OPEN = {"/", "/docs", "/health", "/openapi.json", "/sign-in", "/assets", "/assets/swagger"}
FOR_READERS_TOO = {
    "POST /v1/models/{model_id}/predictions",
    "POST /v1/models/{model_id}/predictions.csv",
    "POST /v1/models/{model_id}/predictions.npy",
    "POST /v1/studies/{study_id}/predictions",
    "POST /v1/studies/{study_id}/predictions.csv",
    "POST /v1/sign-in-links",
    "POST /umbridge/{operation}",
    "POST /fragments/models/{model_id}/prediction",
    "POST /fragments/models/{model_id}/remarks",
    "POST /fragments/studies/{study_id}/prediction",
    "POST /fragments/studies/{study_id}/remarks",
    "POST /sign-out",
}
FOR_SIMULATORS = {
    "GET /v1/studies/{study_id}",
    "POST /v1/studies/{study_id}/ask",
    "GET /v1/asks/{ask_id}",
    "POST /v1/asks/{ask_id}/cancel",
    "GET /v1/trials/{trial_id}",
    "GET /v1/trials/{trial_id}/records",
    "POST /v1/trials/{trial_id}/tell",
    "POST /v1/trials/{trial_id}/heartbeat",
    "POST /v1/trials/{trial_id}/release",
}


def call(service, method, path, token=None, **options):
    request = service.http.build_request(method, path, **options)
    del request.headers["Authorization"]
    request.headers.update({"Authorization": f"Bearer {token}"} if token else {})
    return service.http.send(request)


@pytest.fixture(scope="module")
def routes():
    """From the application itself, so that those outside the OpenAPI document count too."""
    found = iter_route_contexts(create_app(Database("sqlite:///unused.db")).routes)
    closed = {
        f"{m} {route.path}" for route in found if route.path not in OPEN for m in route.methods
    }
    assert closed > FOR_READERS_TOO | FOR_SIMULATORS
    return closed


def running_study(service):
    study = branin_set(service.client, 0).create_study(10)
    ask = service.http.post(f"{study.path}/ask").json()
    ids = {"study_id": study.id, "ask_id": ask["id"], "trial_id": ask["trials"][0]["id"]}
    return ids | {"sample_set_id": study.info["sample_set_id"]}


def admitted(service, routes, token, ids):
    statuses = {}
    for route in routes:
        method, path = re.sub(r"{(\w+)}", lambda name: ids.get(name[1], "1"), route).split()
        statuses[route] = call(service, method, path, token, content="{").status_code
    assert 401 not in statuses.values()
    return {route for route, status in statuses.items() if status != 403}


def test_every_route_refuses_a_missing_or_wrong_token(service, routes):
    assert call(service, "GET", "/health").json()["worker"] is True
    for route in routes:
        for token in (None, "wrong"):
            reply = call(service, *re.sub(r"{\w+}", "1", route).split(), token, content="{")
            assert "token" in refusal(reply, 401)


def test_every_route_refuses_a_token_that_is_too_weak(service, routes):
    own, other = running_study(service), running_study(service)
    reader = service.client.create_token("walking reader", "read_only")
    reads = {route for route in routes if route.startswith("GET ")} - {"GET /v1/tokens"}
    assert admitted(service, routes, reader, own) == reads | FOR_READERS_TOO
    simulator = service.client.create_token("walking simulator", "simulator", own["study_id"])
    assert admitted(service, routes, simulator, own) == FOR_SIMULATORS
    assert admitted(service, routes, simulator, other) == set()


def test_a_job_scripts_token_runs_its_study_until_it_is_revoked(service):
    study = branin_set(service.client, 0).create_study(10, name="guarded", budget=20)
    token = service.command("token", "create", "job", "--study", "guarded").stdout.strip()
    with Client(service.url, token) as node:
        assert node.study("guarded").run(simulate, max_trials=2).completed == 2
    listing = service.http.get("/v1/tokens").text
    assert (study.id in listing, token in listing, token in service.log) == (True, False, False)
    refusal(service.http.post("/v1/tokens", json={"name": "job", "role": "owner"}), 409)
    assert service.command("token", "revoke", "job").returncode == 0
    refusal(call(service, "POST", f"{study.path}/ask", token), 401)
    assert "LIMEN_TOKEN" in refusal(service.http.delete("/v1/tokens/owner"), 409)


def test_a_browser_has_the_role_of_its_links_maker_and_goes_with_it(service):
    reader = service.client.create_token("guest", "read_only")
    code = call(service, "POST", "/v1/sign-in-links", reader).json()["path"].partition("=")[2]
    browser = call(service, "POST", "/sign-in", json={"code": code}).json()["token"]
    assert call(service, "GET", "/v1/models", browser).status_code == 200
    refusal(call(service, "POST", "/v1/models", browser), 403)
    refusal(call(service, "POST", "/v1/sign-in-links", browser), 403)
    service.client.revoke_token("guest")
    refusal(call(service, "GET", "/v1/models", browser), 401)


def test_another_site_cannot_use_a_signed_in_browser(sqlite_service, page):
    page.goto(sqlite_service.client.sign_in_link())
    page.get_by_role("heading", level=1).wait_for()
    assert page.context.cookies() == []
    # To a browser, localhost and 127.0.0.1 are different sites.
    (other := page.context.new_page()).goto(f"http://localhost:{sqlite_service.port}/health")
    send = "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'})"
    with other.expect_response("**/v1/sign-in-links") as answered:
        other.evaluate(send + ".catch(() => {})", f"{sqlite_service.url}/v1/sign-in-links")
    assert answered.value.status == 401
    read = "url => fetch(url).then(() => 'read', () => 'blocked')"
    assert other.evaluate(read, f"{sqlite_service.url}/health") == "blocked"


def test_serve_takes_a_tls_certificate(tmp_path):
    authority, chain, trusted = trustme.CA(), tmp_path / "chain.pem", tmp_path / "authority.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(chain)
    authority.cert_pem.write_to_path(trusted)
    with Service(tmp_path, workers=0, options=["--tls-certificate", chain]) as secure:
        context = ssl.create_default_context(cafile=trusted)
        assert httpx.get(f"{secure.url}/health", verify=context, trust_env=False).is_success
        trusting = secure.environment | {"SSL_CERT_FILE": str(trusted)}
        assert secure.command("link", env=trusting).stdout.startswith("https://127.0.0.1:")
        assert "SSL_CERT_FILE" in secure.command("link").stderr
        assert "must be PEM" in secure.command("serve", "--tls-certificate", trusted).stderr


def test_a_link_signs_one_browser_in_and_is_no_token_itself(service):
    code = service.client.sign_in_link().partition("#code=")[2]
    refusal(call(service, "GET", "/v1/models", code), 401)
    token = call(service, "POST", "/sign-in", json={"code": code}).json()["token"]
    assert call(service, "GET", "/v1/models", token).status_code == 200
    refusal(call(service, "POST", "/sign-in", json={"code": code}), 401)
    assert "1,024 bytes" in refusal(call(service, "POST", "/sign-in", content=bytes(2000)), 413)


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
            named = first.client.create_token("shared", "owner")
            assert call(second, "GET", "/v1/tokens", named).status_code == 200
            first.client.revoke_token("shared")
            eventually(lambda: call(second, "GET", "/v1/tokens", named).status_code == 401)
    with Service(tmp_path / "first", database, workers=0, token="replacement") as third:
        assert third.http.get("/v1/models").status_code == 200
        refusal(call(third, "GET", "/v1/models", first.token), 401)

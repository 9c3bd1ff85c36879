"""The service behind the documented nginx prefix, and at the root for UM-Bridge."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
import umbridge

from limen import Client
from testbed.postgres import free_port
from testbed.problems import branin_set, refusal
from testbed.service import eventually
from tests.conftest import need

DEPLOYMENT = Path(__file__).parents[2] / "docs" / "deployment.md"
SCRATCH = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def prefix(sqlite_service, tmp_path_factory):
    need("nginx", nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"))
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    location = re.search(r"```nginx\n(.*?)```", DEPLOYMENT.read_text(), re.DOTALL)[1]
    location = location.replace("http://127.0.0.1:8000", sqlite_service.url)
    scratch = "".join(f"{name}_temp_path {folder / name}; " for name in SCRATCH)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder / 'pid'}; events {{}} "
        f"http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen([nginx, "-e", "stderr", "-c", folder / "nginx.conf"]) as server:
        try:
            eventually(lambda: listens(port))
            yield f"http://127.0.0.1:{port}/limen"
        finally:
            server.kill()


def test_swagger_sends_its_requests_below_the_prefix(sqlite_service, prefix, page):
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    page.goto(sqlite_service.link.replace(sqlite_service.url, prefix))
    page.get_by_role("heading", level=1).wait_for()
    page.goto(f"{prefix}/docs/")
    block = page.locator(".opblock:has(.opblock-summary-description:text-matches('^1[.] '))")
    block.locator(".opblock-summary-control").click()
    with page.expect_response(lambda response: "/v1/" in response.url) as answered:
        block.get_by_role("button", name="Execute").click()
    assert (answered.value.url, answered.value.status) == (f"{prefix}/v1/sample-sets", 201)
    assert all(url.startswith((f"{prefix}/", "data:")) for url in sent)


@pytest.mark.parametrize(
    ("asked", "reached"),
    [("/docs/", "/docs"), ("/health//", "/health"), ("/v1/models/?limit=1", "/v1/models?limit=1")],
)
def test_a_trailing_slash_redirects_below_the_prefix(sqlite_service, prefix, asked, reached):
    for base in (prefix, sqlite_service.url):
        reply = sqlite_service.http.get(base + asked, follow_redirects=True)
        assert (reply.status_code, reply.url) == (200, base + reached)


def test_slow_work_is_polled_below_the_prefix(sqlite_service, prefix):
    with Client(prefix, sqlite_service.token) as client:
        body = {"sample_set_id": branin_set(client).id}
    reply = sqlite_service.http.post(f"{prefix}/v1/models/", json=body, follow_redirects=True)
    assert reply.url.join(reply.headers["location"]) == f"{prefix}/v1/models/{reply.json()['id']}"


def test_umbridge_answers_at_the_root_to_a_token(sqlite_service):
    service, model = sqlite_service, branin_set(sqlite_service.client).train()
    token = service.http.post("/v1/tokens", json={"name": "at-root", "role": "read_only"}).json()
    expected = [model.predict([[0.2, 0.4]])["f"].mean]
    call = {"name": model.id, "input": [[0.2, 0.4]]}
    with httpx.Client(base_url=service.url, trust_env=False) as http:
        refusal(http.get("/Info"), 401)
        refusal(http.post("/Evaluate", json=call), 401)
        # As the C++ client sends them.
        http.headers = {"Authorization": f"Bearer {token['token']}", "Content-Type": "text/plain"}
        assert model.id in http.get("/Info").json()["models"]
        assert http.post("/Evaluate", json=call).json() == {"output": expected}
        assert http.post("/Gradient", json=call).json()["error"]["type"] == "UnsupportedFeature"
    url = service.url.replace("://", f"://limen:{token['token']}@")
    assert umbridge.HTTPModel(url, model.id)([[0.2, 0.4]]) == expected


def test_the_openapi_document_names_each_object_and_types_each_image(sqlite_service):
    """A client generator drops a reply whose schema is missing, or clashes with another's name."""
    document = sqlite_service.http.get("/openapi.json").json()
    for path, operations in document["paths"].items():
        for operation in operations.values():
            for message in [operation.get("requestBody", {}), *operation["responses"].values()]:
                for media_type in message.get("content", {}).values():
                    assert "properties" not in media_type["schema"], path
            problem = operation["responses"]["503"]["content"]["application/problem+json"]
            assert problem["schema"] == {"$ref": "#/components/schemas/Problem"}

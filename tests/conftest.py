import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from testbed.postgres import PROGRAMS, Postgres
from testbed.service import Service

settings.register_profile("limen", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("limen")


def need(program, found):
    """A missing program skips its tests, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI_NO_SKIPS") else pytest.skip)(f"{program} is missing")


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def postgres():
    need("PostgreSQL", PROGRAMS)
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database') / 'limen.db'}"


@pytest.fixture(scope="session")
def service(new_database, tmp_path_factory):
    """One running service on each database, shared by the tests that do it no harm."""
    with Service(tmp_path_factory.mktemp("service"), new_database()) as running:
        yield running
    assert not running.log.partition("Traceback")[2][:4000]


@pytest.fixture(scope="session")
def sqlite_service(tmp_path_factory):
    """For slow tests of what is above the database, such as pages and tutorials."""
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running
    assert not running.log.partition("Traceback")[2][:4000]


@pytest.fixture
def http(service):
    return service.http


@pytest.fixture
def client(service):
    return service.client


@pytest.fixture(scope="module")
def chromium():
    need("Chromium", program := shutil.which("chromium") or shutil.which("chromium-browser"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(chromium):
    """Fails the test on an error in a script, or a request to another host."""
    faults = []

    def logged(entry):
        # A refusal or an outage is logged too, and tests check what the page says of those.
        if entry.type == "error" and not entry.text.startswith("Failed to load resource"):
            faults.append(entry.text)

    with chromium.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", logged)
        local = ("http://127.0.0.1:", "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        yield page
    assert not faults

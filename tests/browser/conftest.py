import pytest


@pytest.fixture
def client(sqlite_service):
    return sqlite_service.client


@pytest.fixture
def visit(sqlite_service, page):
    def visit(handle, more=""):
        address = f"/?{handle.id.partition('_')[0]}={handle.id}{more}#"
        page.goto(sqlite_service.link.replace("/#", address))

    return visit

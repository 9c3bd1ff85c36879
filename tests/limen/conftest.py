import pytest

from tests.limen.site import Site


@pytest.fixture
def site(sqlite_service, tmp_path):
    with Site(sqlite_service, tmp_path) as site:
        yield site

import json
import lzma

import pytest

from testbed.problems import simulate
from testbed.service import Service
from tests.support.fixture import FOLDER, answers

RELEASES = [file.stem for file in sorted(FOLDER.glob("*.json"))]
assert RELEASES


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_database_opens_predicts_the_same_and_resumes(release, tmp_path):
    (tmp_path / "limen.db").write_bytes(lzma.decompress((FOLDER / f"{release}.db.xz").read_bytes()))
    expected = json.loads((FOLDER / f"{release}.json").read_text())
    with Service(tmp_path) as service:
        close = {
            name: pytest.approx(values, rel=1e-5, abs=1e-6) for name, values in expected.items()
        }
        assert answers(service.client) == close
        assert service.http.get("/v1/models/queued?wait=60").json()["status"] == "ready"
        assert "cluster" in [token["name"] for token in service.client.tokens()]
        study = service.client.study("threshold")
        last = study.trials()[-1]
        assert last.tell(simulate(**last.x)).info["status"] == "completed"
        assert study.run(simulate).completed == 4
        assert study.refresh().info["status"] == "done"
        assert len(service.client.study("lowest").ask().trials) == 1

"""Schemathesis sends what the OpenAPI document allows and forbids, and checks every reply."""

import os
import subprocess
from pathlib import Path

from testbed.problems import branin_set, step
from testbed.service import LIMEN, Service

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
EXAMPLES, SEED = os.environ.get("FUZZ_EXAMPLES", "6"), os.environ.get("FUZZ_SEED", "1")


def test_no_reply_is_a_500_or_outside_the_schema(new_database, tmp_path):
    with Service(tmp_path, new_database()) as service:
        samples = branin_set(service.client)
        study = samples.create_study(10, budget=16)
        ids = {
            "path.sample_set_id": samples.id,
            "path.model_id": samples.train().id,
            "path.study_id": study.id,
            "path.trial_id": step(study).id,
            "body.sample_set_id": branin_set(service.client).id,
        }
        # Real ids most of the time, so that requests get past the look-up. Nothing waits for long.
        lines = [f'dictionaries.d{at}.values = ["{id}"]' for at, id in enumerate(ids.values())]
        lines += ["[parameters]", '"query.wait" = 0']
        lines += [
            f'"{k}" = {{dictionary = "d{at}", probability = 0.8}}' for at, k in enumerate(ids)
        ]
        (tmp_path / "schemathesis.toml").write_text("\n".join(lines))
        command = [
            *(Path(LIMEN).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {service.token}", "--phases=fuzzing"),
            *(f"--checks={CHECKS},response_schema_conformance", f"--max-examples={EXAMPLES}"),
            *(f"--seed={SEED}", "--generation-database=none", "--suppress-health-check=all"),
            *("--no-shrink", "--request-timeout=120"),
        ]
        # Deletions go last, or they would leave nothing for the rest to work on.
        for selection in ("--exclude-method=DELETE", "--include-method=DELETE"):
            done = subprocess.run(
                [*command, selection], cwd=tmp_path, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
        assert not service.log.partition("Traceback")[2][:6000]

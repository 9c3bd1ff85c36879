"""How long a training takes to finish on another worker, once its own has been killed."""

import time

from benchmarks.harness import DATABASES, running_service
from testbed.problems import start_training
from testbed.service import Process


def main():
    for database in DATABASES:
        with running_service(database, workers=0) as api:
            with Process(api.folder, "worker", LIMEN_DATABASE=api.database) as doomed:
                path = start_training(api, outputs=1)
                doomed.kill()
            killed = time.monotonic()
            with Process(api.folder, "worker", LIMEN_DATABASE=api.database) as heir:
                assert api.http.get(f"{path}?wait=100").json()["status"] == "ready"
                print(f"{database}: ready {time.monotonic() - killed:.1f} s after the kill")
                assert "Taking back" in heir.log


if __name__ == "__main__":
    main()

"""The container's health check, a module to run: it exits 0 if the service here answers."""

import os
import sys
from contextlib import suppress

import httpx

from limen import discovery


def main() -> None:
    # The service's options are out of sight here, so its scheme and its port may be others.
    local = f"127.0.0.1:{os.environ.get('LIMEN_PORT', 8000)}"
    for url in filter(None, [f"http://{local}", f"https://{local}", discovery.recorded_url()]):
        with suppress(httpx.TransportError):
            # The certificate is for the name that users know, and no secret is sent.
            reply = httpx.get(f"{url}/health", verify=False, trust_env=False)
            print(reply.text)
            sys.exit(0 if reply.is_success else 1)
    sys.exit(f"No service answers at {local}.")


if __name__ == "__main__":
    main()

"""One log format for every process."""

import logging
import os


def configure() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")
    logging.getLogger("limen_app").setLevel(os.environ.get("LIMEN_LOG_LEVEL", "INFO").upper())

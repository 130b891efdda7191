"""Logging."""

import logging


def configure(options: dict[str, str]) -> None:
    logging.basicConfig(
        level=options["level"], format="%(asctime)s %(levelname)s %(name)s %(message)s", force=True
    )

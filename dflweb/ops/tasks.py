"""Periodic upkeep."""

import logging
import time

from celery import shared_task

from . import broker, retention

logger = logging.getLogger(__name__)
WORK_FOR = 120.0  # Seconds; less than the time between runs. The next run takes what is left.


@shared_task
def expire() -> None:
    """Delete what has outlived its retention."""
    broker.prune()
    if rows := retention.expire(time.time(), WORK_FOR):
        logger.info("retention", extra={"fields": {"rows": rows}})

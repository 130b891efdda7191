"""Waking a Celery worker.

All work is in database rows, and periodic tasks look for what is due, so a message only saves
time. One that cannot be sent is therefore dropped, and the sender never waits for the broker.
"""

import logging
from concurrent.futures import ThreadPoolExecutor

from celery import current_app
from django.db import transaction

logger = logging.getLogger(__name__)
_sender = ThreadPoolExecutor(1, thread_name_prefix="wake")
_waiting: set[str] = set()


def wake(task: str, workers: int = 1) -> None:
    """Have up to ``workers`` run the named task once the current transaction has committed."""

    def submit() -> None:
        if task not in _waiting:
            _waiting.add(task)
            _sender.submit(_send, task, workers)

    transaction.on_commit(submit)


def _send(task: str, workers: int) -> None:
    _waiting.discard(task)
    try:
        with current_app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            for _ in range(workers):
                current_app.send_task(task, connection=connection, retry=False, expires=60)
    except Exception as error:  # Each transport has errors of its own.
        logger.warning("could not wake a worker for %s: %s", task, error)

"""Living with the broker: the SQLite one's upkeep, and outages of either."""

import logging
import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

import kombu
from celery import Celery, beat
from django.conf import settings
from django.db import connections
from filelock import FileLock

logger = logging.getLogger(__name__)
POLL_EVERY = 0.2  # Seconds, on the SQLite broker.
RECONNECT_EVERY = 2


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=30, isolation_level=None))


def set_up(app: Celery) -> None:
    """Call before a worker connects."""
    app.amqp.Connection = Connection
    if settings.BROKER_FILE:
        from kombu.transport.sqlalchemy import Transport

        Transport.polling_interval = POLL_EVERY
        # Workers that start together would otherwise race to create the tables.
        with FileLock(settings.DATA_DIR / "broker.lock"):
            with _open(settings.BROKER_FILE) as file:
                file.execute("PRAGMA journal_mode=WAL")
            with app.connection_for_write() as connection:
                connection.default_channel.queue_declare(settings.CELERY_TASK_DEFAULT_QUEUE)


def prune() -> None:
    """The SQLite broker only marks a message as consumed."""
    if settings.BROKER_FILE:
        with _open(settings.BROKER_FILE) as file:
            file.execute("DELETE FROM kombu_message WHERE NOT visible")


class Connection(kombu.Connection):
    """Celery's wait between attempts would grow to half a minute, and has no setting."""

    def ensure_connection(self, *args: Any, **options: Any) -> "Connection":
        return super().ensure_connection(*args, **{"interval_max": RECONNECT_EVERY} | options)


class Scheduler(beat.Scheduler):
    """Keeps no file, and runs a periodic task itself when the broker cannot take it.

    The tasks find their work in the database, so notifications go out while Redis is down.
    """

    producer = None  # Celery's own waits until the broker is back.

    def __init__(self, *args: Any, **options: Any) -> None:
        self._running: dict[str, threading.Thread] = {}
        super().__init__(*args, **options)

    def apply_entry(self, entry: beat.ScheduleEntry, producer: None = None) -> None:
        try:
            with self.app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                self.app.send_task(entry.task, connection=connection, retry=False, **entry.options)
        except Exception as error:  # Each transport has errors of its own.
            logger.warning("no broker, so periodic tasks run in this process: %s", error)
            self._run_here(entry.task)

    def _run_here(self, task: str) -> None:
        if task not in self._running or not self._running[task].is_alive():
            self._running[task] = threading.Thread(target=self._run, args=[task], daemon=True)
            self._running[task].start()

    def _run(self, task: str) -> None:
        try:
            self.app.tasks[task]()
        except Exception as error:
            logger.error("%s failed: %r", task, error)
        finally:
            connections.close_all()

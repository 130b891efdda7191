"""``dflweb worker``: a Celery worker for one of the two queues."""

import argparse
import os

import django

THREADS = {"jobs": min(os.cpu_count() or 1, 2), "quick": 8}
POLL_EVERY = 0.2  # Seconds, on the SQLite broker.


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="dflweb worker", description="Run background work.")
    parser.add_argument(
        "queue", choices=THREADS, help="jobs: builds and benchmarks; quick: notifications, upkeep"
    )
    parser.add_argument("--threads", type=int, help="tasks at a time")
    parser.add_argument("--beat", action="store_true", help="also start the periodic tasks")
    options = parser.parse_args(argv)
    django.setup()

    from celery import beat, signals
    from django.conf import settings

    from dflweb.celery import app

    if options.queue == "jobs" and hasattr(os, "nice"):
        os.nice(10)  # Live frames come first.
    if not settings.REDIS_URL:
        from kombu.transport.sqlalchemy import Transport

        Transport.polling_interval = POLL_EVERY
    if options.beat:
        clock = beat.EmbeddedService(app, thread=True)
        signals.worker_ready.connect(lambda **_: clock.start(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Keep Django's.
    app.worker_main(
        [
            "--quiet",
            "worker",
            f"--queues={options.queue}",
            f"--hostname={options.queue}@%h",
            "--pool=threads",
            f"--concurrency={options.threads or THREADS[options.queue]}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )

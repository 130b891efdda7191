"""``dflweb worker``: a Celery worker for one of the two queues, or the periodic tasks' clock."""

import argparse
import logging
import os
import signal
import threading
import time
from pathlib import Path
from typing import Any

import django

from . import Parser

THREADS = {"jobs": min(os.cpu_count() or 1, 2), "quick": 8}
FINISH_WITHIN = 1.5  # Seconds. Whatever is cut short runs again from its row.
ALIVE_EVERY = 10


def parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(prog="dflweb worker", description="Run background work.")
    parser.add_argument(
        "queue",
        choices=[*THREADS, "beat"],
        help="jobs: builds and benchmarks; quick: notifications and upkeep; "
        "beat: only start the periodic tasks, which one process of an installation must do",
    )
    parser.add_argument("--threads", type=int, help="tasks at a time")
    parser.add_argument("--beat", action="store_true", help="also start the periodic tasks")
    parser.add_argument(
        "--alive",
        type=Path,
        metavar="FILE",
        help="touch this file while working, for health checks",
    )
    options = parser.parse_args(argv)
    if options.threads is not None and options.threads < 1:
        parser.error("--threads must be 1 or more")
    return options


def main(argv: list[str]) -> None:
    options = parse(argv)
    django.setup()

    from celery import beat, signals

    from dflweb.celery import app
    from dflweb.ops import broker

    broker.set_up(app)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Keep Django's.
    clock = beat.EmbeddedService(app, thread=True, scheduler_cls=broker.Scheduler)
    if options.beat or options.queue == "beat":
        app.loader.import_default_modules()
        clock.start()
    if options.queue == "beat":
        _keep_time(clock, options.alive)
    else:
        _work(app, options)


def _keep_time(clock: threading.Thread, alive: Path | None) -> None:
    signal.signal(signal.SIGTERM, _stop)
    while clock.is_alive():
        if alive:
            alive.touch()
        clock.join(ALIVE_EVERY)
    raise SystemExit(1)


def _work(app: Any, options: argparse.Namespace) -> None:
    from celery import signals

    def on_ready(sender: Any, **_: Any) -> None:
        signal.signal(signal.SIGTERM, _stop)
        signal.signal(signal.SIGINT, _stop)
        if options.queue == "jobs":
            os.nice(10)  # Live frames come first. Any sooner would slow a restart.
        if options.alive:
            options.alive.touch()
            sender.timer.call_repeatedly(ALIVE_EVERY, options.alive.touch)

    signals.worker_ready.connect(on_ready, weak=False)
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


def _stop(*_: object) -> None:
    """In place of Celery's own shutdown, which waits for a job however long it takes."""
    from celery.worker.state import active_requests

    deadline = time.monotonic() + FINISH_WITHIN
    while active_requests and time.monotonic() < deadline:
        time.sleep(0.05)
    logging.shutdown()
    os._exit(0)

"""A whole benchmark on this machine, in one process or several."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial

from threadpoolctl import threadpool_limits

from ..methods.base import Progress, no_progress
from .dataset import Dataset
from .plan import Plan, Unit, unit_seconds
from .report import Row, merge
from .units import Outcome, run_unit

_worker_dataset: Dataset


def benchmark(
    dataset: Dataset, plan: Plan, jobs: int = 1, progress: Progress = no_progress
) -> list[Row]:
    """A row for each condition. Only the timings depend on ``jobs``, the number of processes."""
    total, units = plan.check(dataset), plan.units()
    shares = {c: unit_seconds(c, dataset) / total for c in plan.conditions()}
    outcomes: dict[Unit, Outcome] = {}
    done = 0.0

    def report(unit: Unit, share: float = 0, message: str = "") -> None:
        counted = f"{unit.condition.method}, {len(outcomes)} of {len(units)} runs done"
        progress(min(done + share * shares[unit.condition], 1), counted)

    if jobs > 1:
        finished = _in_processes(dataset, units, min(jobs, len(units)))
    else:
        finished = ((unit, run_unit(dataset, unit, partial(report, unit))) for unit in units)
    with threadpool_limits(1):  # More threads sum in another order, which could tip a close call.
        for unit, outcome in finished:
            outcomes[unit] = outcome
            done += shares[unit.condition]
            report(unit)
    return merge(dataset, plan, [outcomes[unit] for unit in units])


def _in_processes(dataset: Dataset, units: list[Unit], jobs: int) -> Iterator[tuple[Unit, Outcome]]:
    context = multiprocessing.get_context("spawn")  # JAX does not survive a fork.
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (dataset,))
    try:
        futures = {pool.submit(_run_in_worker, unit): unit for unit in units}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(dataset: Dataset) -> None:
    global _worker_dataset
    _worker_dataset = dataset
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(unit: Unit) -> Outcome:
    with threadpool_limits(1):
        return run_unit(_worker_dataset, unit)

"""The benchmark as a job: split into runs of units for the workers, then merged."""

import orjson

from locator.engine.lab import Dataset, Outcome, Plan, merge, run_unit
from locator.engine.lab.plan import unit_seconds
from locator.engine.lab.report import summary
from locator.jobs.running import Done, Progress, Split
from locator.models import Job

from .services import dataset_of

PART_SECONDS = 4  # Long enough to repay loading the trials; short enough to let other jobs in.
MAX_PARTS = 500


def run(job: Job, progress: Progress) -> Done | Split:
    params = (job.parent or job).params
    plan, dataset = Plan.parse(**params["plan"]), dataset_of(job.site, params)
    if job.parent:
        return _run_part(dataset, plan, slice(job.params["start"], job.params["stop"]), progress)
    parts = sorted(job.parts.all(), key=lambda part: part.params["start"])
    if not parts:
        return Split(_parts(dataset, plan))
    outcomes = [outcome for part in parts for outcome in orjson.loads(bytes(part.output))]
    rows = [row | {"simulated": params["simulated"]} for row in merge(dataset, plan, outcomes)]
    results = {
        "plan": params["plan"],
        "simulated": params["simulated"],
        "nodes": [
            {"id": name, "x": x, "y": y}
            for name, (x, y) in zip(dataset.ids, dataset.nodes.tolist(), strict=True)
        ],
        "cells": [{"x": x, "y": y} for x, y in dataset.cells.tolist()],
        "rows": rows,
    }
    return Done({"rows": list(map(summary, rows))}, orjson.dumps(results))


def _parts(dataset: Dataset, plan: Plan) -> list[dict[str, int]]:
    """Consecutive units of about equal cost."""
    size = max(PART_SECONDS, plan.check(dataset) / MAX_PARTS)
    costs = {condition: unit_seconds(condition, dataset) for condition in plan.conditions()}
    parts: list[dict[str, int]] = []
    filled = size
    for index, unit in enumerate(plan.units()):
        if filled >= size:
            parts.append({"start": index})
            filled = 0
        filled += costs[unit.condition]
        parts[-1]["stop"] = index + 1
    return parts


def _run_part(dataset: Dataset, plan: Plan, span: slice, progress: Progress) -> Done:
    units = plan.units()[span]
    outcomes: list[Outcome] = []

    def report(share: float, message: str) -> None:
        progress((len(outcomes) + share) / len(units), message)

    for unit in units:
        report(0, unit.condition.method)
        outcomes.append(run_unit(dataset, unit, report))
    return Done(output=orjson.dumps(outcomes))
